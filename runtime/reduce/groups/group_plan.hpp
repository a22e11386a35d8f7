#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "reduce/array/memory.hpp"
#include "resolve/serial.hpp"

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
  Index extent = 0;
  /// Whether the axis must have just that length.
  bool exact = false;
  /// Why the extent is what it is, such as "indices[3] is 7".
  std::string reason;
};

/// What stands behind Groups. Short groups are laid out for vector loads: sorted by size within
/// neighbourhoods, so that few lanes idle and locality survives, and interleaved in batches.
class GroupPlan {
 public:
  explicit GroupPlan(GroupLists lists);
  GroupPlan(const GroupPlan&) = delete;
  GroupPlan& operator=(const GroupPlan&) = delete;
  ~GroupPlan();

  /// Tells these groups from all others that the process has had.
  std::uint64_t serial() const { return serial_; }
  Index size() const { return std::ssize(lists_.ranges); }
  Index extent() const { return lists_.extent; }
  /// Throws Error unless the groups fit an axis of this length.
  void check_fit(Index length) const;

  Members members(Index group) const {
    const auto [first, count] = lists_.ranges[group];
    return {lists_.indices ? lists_.indices.get() + first : nullptr, first, count};
  }

  /// A group with more than `kernels::short_length` members.
  struct LongGroup {
    Member group;
    Members members;  ///< With no list if they are consecutive.
  };
  std::span<const LongGroup> long_groups() const { return long_groups_; }

  std::span<const kernels::Batch> batches() const { return batches_; }
  const Member* batch_members() const { return batch_members_.get(); }
  /// Of the short groups.
  Index longest_short() const { return longest_short_; }
  Index short_members() const { return short_members_; }

  /// Made by the first call that wants it, before that call's threads start.
  const StackPlan& stack() const;

 private:
  void add_batches(std::span<const Member> groups, Index& slots);
  void interleave(const kernels::Batch& batch);

  std::uint64_t serial_ = resolve::next_serial();
  GroupLists lists_;
  std::vector<LongGroup> long_groups_;
  std::vector<kernels::Batch> batches_;
  Buffer<Member> batch_members_;
  Index longest_short_ = 0;
  Index short_members_ = 0;
  mutable std::atomic<const StackPlan*> stack_{nullptr};
};

/// Sorts short groups by size, and otherwise keeps their order.
void sort_by_size(std::vector<Member>& groups, const GroupPlan& plan);

}  // namespace kernkeep::inline v1::engine
