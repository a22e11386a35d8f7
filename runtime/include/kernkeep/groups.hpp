#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/view.hpp"

namespace kernkeep::inline v1 {

namespace engine {
class GroupPlan;
}

/// Lists of indices along one axis, each reduced to one result: neighbourhoods, segments or
/// labelled classes. Validated and copied once, immutable, and cheap to copy and share between
/// threads.
///
/// Every argument is a view of any integer type, and all but labels have one axis. A bad one throws
/// an Error whose message starts with the argument's name ("offsets", "indices", "starts", "counts"
/// or "labels") and gives the position and the value. Indices must be below 2^32. With an `origin`
/// of 1, all but the counts are one-based, as in Fortran.
class KERNKEEP_API Groups {
 public:
  /// CSR: group `g` is `indices[offsets[g]:offsets[g + 1]]`.
  Groups(const View& offsets, const View& indices, std::int64_t origin = 0);
  /// Segments: group `g` is the indices from `offsets[g]` up to `offsets[g + 1]`.
  explicit Groups(const View& offsets, std::int64_t origin = 0);
  /// Group `g` is `indices[starts[g]:starts[g] + counts[g]]`. Indices in no group are not read, so
  /// they may be padding.
  static Groups from_starts(const View& indices, const View& starts, const View& counts,
                            std::int64_t origin = 0);
  /// Index `i` belongs to group `labels[i]`, or to none if that is negative. There are `count`
  /// groups; by default, one more than the largest label, which must then be below 2^29 or the
  /// number of labels. Labels of several axes group as many axes of the input, and their indices
  /// count in C order.
  static Groups from_labels(const View& labels, std::optional<std::int64_t> count = {},
                            std::int64_t origin = 0);

  /// The same lists with a weight for each entry, which takes the place of `Input::weighted`.
  /// `weights` is copied, and has any type and the shape of `indices`. Throws Error for groups that
  /// were made without indices.
  Groups weighted(const View& weights) const;

  /// The number of groups.
  std::int64_t size() const noexcept;
  /// The least length of an axis that the groups fit. Groups from labels fit no other length.
  std::int64_t extent() const noexcept;
  /// The indices of one group, in order. Both count from 0.
  std::vector<std::int64_t> members(std::int64_t group) const;

  /// For kernkeep's own components.
  const engine::GroupPlan& plan() const noexcept { return *plan_; }

 private:
  explicit Groups(std::shared_ptr<const engine::GroupPlan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const engine::GroupPlan> plan_;
};

}  // namespace kernkeep::inline v1
