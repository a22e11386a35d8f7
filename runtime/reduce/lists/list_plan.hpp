#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "reduce/array/memory.hpp"
#include "reduce/lists/entry_weights.hpp"

namespace kernkeep::inline v1::engine {

class StackPlan;

/// The most groups, and the longest grouped axis.
inline constexpr Index max_grouped = 0xffffffff;

/// The indices of one group: a list, or else `size` consecutive ones from `first`.
struct Members {
  const Member* list;
  Index first;
  Index size;

  Member operator[](Index i) const { return list ? list[i] : static_cast<Member>(first + i); }
};

/// Groups that have been checked.
struct GroupLists {
  struct Range {
    Index first;
    Index size;
  };

  /// Of `indices`, or without those of the axis itself.
  std::vector<Range> ranges;
  Buffer<Member> indices;
  /// How many `indices` has room for, and a weight for each of those or none.
  Index entries = 0;
  EntryWeights weights;
  Index extent = 0;
  /// Why the extent is what it is, such as "indices[3] is 7".
  std::string reason;
};

/// Index lists, ready for the kernels. Short groups are laid out for vector loads: sorted by size
/// within neighbourhoods, so that few lanes idle and locality survives, and interleaved in batches.
class ListPlan {
 public:
  explicit ListPlan(GroupLists lists);
  ListPlan(const ListPlan&) = delete;
  ListPlan& operator=(const ListPlan&) = delete;
  ~ListPlan();

  Index size() const { return std::ssize(lists_.ranges); }
  Index extent() const { return lists_.extent; }
  /// Throws Error unless the groups fit an axis of this length.
  void check_fit(Index length) const;

  Members members(Index group) const {
    const auto [first, count] = lists_.ranges[group];
    return {lists_.indices ? lists_.indices.get() + first : nullptr, first, count};
  }

  /// A copy with these weights. Throws Error.
  GroupLists with_weights(const View& weights) const;
  /// As they were given. `Members::first` is the entry of a group's first member.
  std::span<const Member> indices() const {
    return std::span(lists_.indices.get(), lists_.entries);
  }
  const EntryWeights& weights() const { return lists_.weights; }

  /// A group with more than `kernels::short_length` members.
  struct LongGroup {
    Member group;
    Members members;  ///< With no list if they are consecutive.
  };
  std::span<const LongGroup> long_groups() const { return long_groups_; }
  /// So many of the first of those have a list, and are short enough to gain from sharing the
  /// merging of their lanes. It is a multiple of `kernels::lanes`.
  Index medium_groups() const { return medium_groups_; }

  std::span<const kernels::Batch> batches() const { return batches_; }
  const Member* batch_members() const { return batch_members_.get(); }
  const EntryWeights& batch_weights() const { return batch_weights_; }
  /// Of the short groups.
  Index longest_short() const { return longest_short_; }
  Index short_members() const { return short_members_; }

  /// Made by the first call that wants it, before that call's threads start, so that a reduction of
  /// one layer does not pay for it.
  const StackPlan& stack() const;

 private:
  void add_batches(std::span<const Member> groups, Index& slots);
  void interleave(const kernels::Batch& batch);

  GroupLists lists_;
  std::vector<LongGroup> long_groups_;
  std::vector<kernels::Batch> batches_;
  Buffer<Member> batch_members_;
  EntryWeights batch_weights_;
  Index medium_groups_ = 0;
  Index longest_short_ = 0;
  Index short_members_ = 0;
  mutable std::atomic<const StackPlan*> stack_{nullptr};
};

/// Sorts short groups by size, and otherwise keeps their order.
void sort_by_size(std::vector<Member>& groups, const ListPlan& plan);

}  // namespace kernkeep::inline v1::engine
