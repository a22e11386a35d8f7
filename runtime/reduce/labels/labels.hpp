#pragma once

#include <optional>
#include <span>

#include "kernkeep/view.hpp"
#include "reduce/lists/list_plan.hpp"

namespace kernkeep::inline v1::engine {

/// A checked copy of labels, in C order and in the narrowest type that holds them.
class Labels {
 public:
  /// The arguments are those of `Groups::from_labels`. Throws Error.
  Labels(const View& labels, std::optional<Index> count, Index origin);

  const Dims& shape() const { return shape_; }
  Index size() const { return size_; }
  /// Of groups.
  Index count() const { return count_; }

  /// As they are stored: -1 is in no group, and int32 wraps around for labels from 2^31 up.
  View view() const;
  /// Those from position `first`, `stride` apart. One in no group is `kernels::no_label`.
  void read(Index first, Index stride, std::span<Member> labels) const;
  /// The positions that have each label.
  GroupLists lists() const;

 private:
  /// Makes room for labels below `count`, and keeps the first `filled`.
  void widen_for(Index count, Index filled);
  void write(Index first, std::span<const Member> labels);

  Dims shape_;
  Index size_;
  Index count_ = 0;
  /// The labels are signed, so that -1 of any width widens to `no_label`.
  Index width_ = 0;
  Buffer<char> bytes_;
};

}  // namespace kernkeep::inline v1::engine
