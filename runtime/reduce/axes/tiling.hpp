#pragma once

#include <utility>

#include "reduce/call/layout.hpp"
#include "reduce/codegen/loop_shapes.hpp"

namespace kernkeep::inline v1::engine {

/// Part of the values of a result, in C order: whole rows of the axes within the outermost that it
/// divides.
struct Span {
  Index begin;
  Index size;
};

/// How one reduction along axes is cut into kernel calls. Neighbouring results form *tiles*, and
/// the values of each result are halved into a tree whose *leaves* are the calls. The tree depends
/// on nothing but the layout, so threads cannot change a result, and memory grows only with
/// its depth.
class Tiling {
 public:
  /// Each result has the elements of `fiber`. It refers to that and to `layout`.
  Tiling(const Layout& layout, std::span<const Axis> fiber, LoopShape shape, Index pack_size);

  const Layout& layout() const { return *layout_; }
  std::span<const Axis> fiber() const { return fiber_; }
  LoopShape shape() const { return shape_; }
  bool across() const { return info_of(shape_).result_in_each_lane; }
  bool mergeable() const { return pack_size_ != 0; }

  Span whole() const { return whole_; }
  /// The values that a kernel takes with one stride.
  Index run_length(Span span) const {
    return across() ? 1 : std::min(span.size, fiber_.back().length);
  }
  bool is_leaf(Span span) const;
  std::pair<Span, Span> halves(Span span) const;
  /// Of the tree below `span`, and so how many sets of states a thread holds at once.
  Index levels(Span span) const;
  Index levels() const { return levels_; }

  Index width() const { return width_; }
  Index tiles() const { return tiles_; }
  Index tiles_in_row() const { return tiles_in_row_; }
  /// Whether the tiles of one column of tiles share their cache lines, and so take turns.
  bool interleaved() const { return interleaved_; }
  /// The same with at least about `count` tiles, which changes no result.
  Tiling narrowed_to(Index count) const;
  /// How many tiles make a task that is worth handing to a thread.
  Index tiles_in_task() const;

  /// For `kernels::Block`, across.
  Index sweep() const { return sweep_; }
  Index lead() const { return lead_; }
  /// Of the tiles that come at this `turn`, if they are interleaved.
  Index dense_lead(Index turn) const;

 private:
  Index prefetch_lead() const;
  bool is_dense() const;
  Index preferred_width() const;
  void set_width(Index width);

  const Layout* layout_;
  std::span<const Axis> fiber_;
  LoopShape shape_;
  Index pack_size_;
  Span whole_;
  Index levels_;
  bool interleaved_ = false;
  bool dense_ = false;
  Index sweep_ = 0;
  Index lead_ = 0;
  Index width_ = 0;
  Index tiles_in_row_ = 0;
  Index tiles_ = 0;
};

}  // namespace kernkeep::inline v1::engine
