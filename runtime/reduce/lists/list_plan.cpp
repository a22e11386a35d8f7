#include "reduce/lists/list_plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <fmt/core.h>

#include "kernkeep/error.hpp"
#include "os/publication.hpp"
#include "reduce/lists/stack_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;
using kernels::short_length;

/// Groups are reordered only among this many neighbours, whose data and results share the cache.
constexpr Index neighbourhood = 1024;

bool is_medium(const ListPlan::LongGroup& group) {
  constexpr Index longest = 4096;
  return group.members.list != nullptr && group.members.size <= longest;
}

Members without_needless_list(const Members& members) {
  if (!members.list) return members;
  const std::span list(members.list, members.size);
  const auto jumps = [](Member a, Member b) { return b != a + 1; };
  if (std::ranges::adjacent_find(list, jumps) != list.end()) return members;
  return {nullptr, list.front(), members.size};
}

/// Writes four members of four lists, from `first`, as four rows of a batch.
void transpose(const std::array<const Member*, 4>& lists, Index first, Member* rows) {
  using Four [[gnu::vector_size(4 * sizeof(Member))]] = Member;
  Four from[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&from[i], lists[i] + first, sizeof(Four));
  for (Index i = 0; i < 4; ++i) {
    const Four row{from[0][i], from[1][i], from[2][i], from[3][i]};
    std::memcpy(rows + i * lanes, &row, sizeof row);
  }
}

}  // namespace

void sort_by_size(std::vector<Member>& groups, const ListPlan& plan) {
  std::array<Index, short_length + 2> starts{};
  for (const Member group : groups) ++starts[plan.members(group).size + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Member> sorted(groups.size());
  for (const Member group : groups) sorted[starts[plan.members(group).size]++] = group;
  groups.swap(sorted);
}

ListPlan::ListPlan(GroupLists lists) : lists_(std::move(lists)) {
  batches_.reserve(size() / lanes + 1);
  Index slots = 0;
  std::vector<Member> waiting;
  for (Index group = 0; group < size(); ++group) {
    if (const Members list = members(group); list.size > short_length) {
      long_groups_.push_back(
          {static_cast<Member>(group), weights() ? list : without_needless_list(list)});
    } else {
      waiting.push_back(static_cast<Member>(group));
      longest_short_ = std::max(longest_short_, list.size);
      short_members_ += list.size;
    }
    if (std::ssize(waiting) == neighbourhood || group == size() - 1) {
      sort_by_size(waiting, *this);
      add_batches(waiting, slots);
      waiting.clear();
    }
  }
  const auto others = std::ranges::partition(long_groups_, is_medium);
  medium_groups_ = (others.begin() - long_groups_.begin()) / lanes * lanes;
  batch_members_ = allocate<Member>(slots);
  batch_weights_ = weights().blank(slots);
  for (const kernels::Batch& batch : batches_) interleave(batch);
}

ListPlan::~ListPlan() { delete os::acquire(stack_); }

void ListPlan::add_batches(std::span<const Member> groups, Index& slots) {
  for (Index first = 0; first < std::ssize(groups); first += lanes) {
    kernels::Batch& batch = batches_.emplace_back();
    batch.count = static_cast<Member>(std::min<Index>(lanes, std::ssize(groups) - first));
    for (Index lane = 0; lane < lanes; ++lane) {
      batch.groups[lane] = groups[first + std::min<Index>(lane, batch.count - 1)];
      batch.sizes[lane] = static_cast<Member>(members(batch.groups[lane]).size);
    }
    batch.longest = batch.sizes[lanes - 1];
    batch.first = slots;
    slots += Index{batch.longest} * lanes;
  }
}

void ListPlan::interleave(const kernels::Batch& batch) {
  Member* const slots = batch_members_.get() + batch.first;
  const Members longest = members(batch.groups[lanes - 1]);
  // All groups are as long as the first, which makes a matrix to transpose in blocks.
  const Index blocked = lists_.indices ? batch.sizes[0] / 4 * 4 : 0;
  for (Index lane = 0; lane < lanes && blocked > 0; lane += 4) {
    const auto list = [&](Index i) { return members(batch.groups[lane + i]).list; };
    const std::array lists{list(0), list(1), list(2), list(3)};
    for (Index i = 0; i < blocked; i += 4) transpose(lists, i, slots + i * lanes + lane);
  }
  for (Index lane = 0; lane < lanes; ++lane) {
    const Members own = members(batch.groups[lane]);
    for (Index i = blocked; i < own.size; ++i) slots[i * lanes + lane] = own[i];
    for (Index i = own.size; i < longest.size; ++i) slots[i * lanes + lane] = longest[i];
    for (Index i = 0; i < own.size && weights(); ++i) {
      batch_weights_.set(batch.first + i * lanes + lane, weights(), own.first + i);
    }
  }
}

void ListPlan::check_fit(Index length) const {
  if (length >= extent()) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}, out of range for an axis of length {}", lists_.reason, length));
}

GroupLists ListPlan::with_weights(const View& weights) const {
  GroupLists copy{.ranges = lists_.ranges,
                  .indices = allocate<Member>(lists_.entries),
                  .entries = lists_.entries,
                  .weights = {weights, lists_.entries},
                  .extent = lists_.extent,
                  .reason = lists_.reason};
  std::memcpy(copy.indices.get(), lists_.indices.get(), indices().size_bytes());
  return copy;
}

const StackPlan& ListPlan::stack() const {
  return os::made_once(stack_, [&] { return std::make_unique<const StackPlan>(*this); });
}

}  // namespace kernkeep::inline v1::engine
