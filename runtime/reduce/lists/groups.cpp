#include "kernkeep/groups.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "reduce/array/integers.hpp"
#include "reduce/array/refuse.hpp"
#include "reduce/lists/group_plan.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::refuse;

using engine::check_length;
using engine::GroupLists;
using engine::Index;
using engine::Integers;
using engine::max_grouped;
using engine::Member;
using Stretch = std::span<const std::int64_t>;
using Ranges = std::vector<GroupLists::Range>;

/// Only a broadcast view is longer, and the size of its copy could overflow.
constexpr Index max_indices = Index{1} << 40;

std::string_view too_low(const Integers& numbers) {
  return numbers.origin() == 0 ? "which is negative" : "which is below 1";
}

/// Copies `values`, and says whether any is negative or reaches `extent`. SSE2 can do all of this.
bool narrow(Stretch values, Member* out, Index extent) {
  std::uint64_t signs = 0;
  for (const std::int64_t value : values) {
    const auto bits = static_cast<std::uint64_t>(value);
    signs |= bits | (static_cast<std::uint64_t>(extent - 1) - bits);
    *out++ = static_cast<Member>(value);
  }
  return signs >> 63 != 0;
}

/// The positions that are in any of `ranges`, as ranges in order that do not touch.
Ranges union_of(const Ranges& ranges) {
  Ranges sorted;
  const bool in_order = std::ranges::is_sorted(ranges, {}, &GroupLists::Range::first);
  if (!in_order) std::ranges::sort(sorted = ranges, {}, &GroupLists::Range::first);
  Ranges joined;
  for (const auto [first, size] : in_order ? ranges : sorted) {
    if (size == 0) continue;
    if (joined.empty() || first > joined.back().first + joined.back().size) {
      joined.push_back({first, size});
    } else {
      joined.back().size = std::max(joined.back().size, first + size - joined.back().first);
    }
  }
  return joined;
}

/// Checks and copies the indices at the `used` positions. The others are never read.
GroupLists with_indices(const Integers& indices, const Ranges& used) {
  check_length("indices", indices.size(), max_indices);
  GroupLists lists{.indices = engine::allocate<Member>(indices.size()), .entries = indices.size()};
  Index farthest = 0;
  const Integers::Take take = [&](Index position, Stretch values) {
    if (!narrow(values, lists.indices.get() + position, lists.extent)) return;
    const auto bits = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
    const std::int64_t value = std::ranges::max(values, {}, bits);  // A negative one is highest.
    farthest = position + (std::ranges::find(values, value) - values.begin());
    if (value < 0) indices.refuse(farthest, value, too_low(indices));
    if (value >= max_grouped) indices.refuse(farthest, value, "out of range for any grouped axis");
    lists.extent = value + 1;
  };
  for (const auto [first, size] : used) indices.scan(first, first + size, take);
  lists.reason = indices.describe(farthest, lists.extent - 1);
  return lists;
}

/// `past_limit` says what is wrong with an offset above `limit`.
Ranges ranges_between(const Integers& offsets, Index limit, std::string_view past_limit) {
  if (offsets.size() == 0) refuse("offsets is empty: n groups have n + 1 offsets");
  check_length("offsets", offsets.size(), max_grouped + 1);
  Ranges ranges;
  ranges.reserve(offsets.size() - 1);
  Index previous = 0;
  offsets.scan([&](Index position, Stretch values) {
    for (const std::int64_t offset : values) {
      if (offset < 0) offsets.refuse(position, offset, too_low(offsets));
      if (offset < previous) {
        offsets.refuse(position, offset,
                       fmt::format("a decrease from {}", previous + offsets.origin()));
      }
      if (offset > limit) offsets.refuse(position, offset, past_limit);
      if (position++ > 0) ranges.push_back({previous, offset - previous});
      previous = offset;
    }
  });
  return ranges;
}

std::string past_the_end(const View& indices) {
  return fmt::format("past the end of the {} indices", indices.size());
}

std::shared_ptr<const engine::GroupPlan> plan_of(GroupLists lists) {
  return std::make_shared<const engine::GroupPlan>(std::move(lists));
}

}  // namespace

Groups::Groups(const View& offsets, const View& indices, std::int64_t origin) {
  const Integers bounds(offsets, "offsets", origin);
  GroupLists lists = with_indices({indices, "indices", origin}, {{0, indices.size()}});
  lists.ranges = ranges_between(bounds, indices.size(), past_the_end(indices));
  plan_ = plan_of(std::move(lists));
}

Groups::Groups(const View& offsets, std::int64_t origin) {
  const Integers bounds(offsets, "offsets", origin);
  GroupLists lists{ranges_between(bounds, max_grouped, "out of range for any grouped axis")};
  if (!lists.ranges.empty()) lists.extent = lists.ranges.back().first + lists.ranges.back().size;
  lists.reason = bounds.describe(bounds.size() - 1, lists.extent);
  plan_ = plan_of(std::move(lists));
}

Groups Groups::from_starts(const View& indices, const View& starts, const View& counts,
                           std::int64_t origin) {
  const Integers firsts(starts, "starts", origin);
  const Integers sizes(counts, "counts", origin);
  check_length("starts", firsts.size(), max_grouped);
  if (sizes.size() != firsts.size()) {
    refuse(fmt::format("counts has {} entries, but starts has {}", sizes.size(), firsts.size()));
  }
  const Integers table(indices, "indices", origin);
  const Index limit = table.size();
  Ranges ranges(firsts.size());
  firsts.scan([&](Index group, Stretch values) {
    for (const std::int64_t first : values) {
      if (first < 0) firsts.refuse(group, first, too_low(firsts));
      if (first > limit) firsts.refuse(group, first, past_the_end(indices));
      ranges[group++].first = first;
    }
  });
  sizes.scan([&](Index group, Stretch values) {
    for (const std::int64_t value : values) {
      const std::int64_t size = value + origin;  // A count has no origin, though its position has.
      if (size < 0) sizes.refuse(group, value, "which is negative");
      if (size > limit - ranges[group].first) {
        sizes.refuse(group, value, "which reaches " + past_the_end(indices));
      }
      ranges[group++].size = size;
    }
  });
  GroupLists lists = with_indices(table, union_of(ranges));
  lists.ranges = std::move(ranges);
  return Groups(plan_of(std::move(lists)));
}

Groups Groups::from_labels(const View& labels, std::optional<std::int64_t> count,
                           std::int64_t origin) {
  return Groups(std::make_shared<const engine::GroupPlan>(engine::Labels(labels, count, origin)));
}

Groups Groups::weighted(const View& weights) const {
  if (plan_->labels() != nullptr || plan_->lists().indices().data() == nullptr) {
    refuse(
        "weights for entries need groups with indices: for labels or segments, weight the input");
  }
  return Groups(plan_of(plan_->lists().with_weights(weights)));
}

std::int64_t Groups::size() const noexcept { return plan_->size(); }

std::int64_t Groups::extent() const noexcept { return plan_->extent(); }

std::vector<std::int64_t> Groups::members(std::int64_t group) const {
  if (group < 0 || group >= size()) {
    refuse(fmt::format("group {} is out of range for {} groups", group, size()));
  }
  const engine::Members members = plan_->lists().members(group);
  std::vector<std::int64_t> indices(members.size);
  for (Index i = 0; i < members.size; ++i) indices[i] = members[i];
  return indices;
}

}  // namespace kernkeep::inline v1
