#pragma once

#include <optional>

#include "reduce/axes/tiling.hpp"

namespace kernkeep::inline v1::engine {

/// Order statistics keep the values of a whole pack of results at once, if each has at most these.
inline constexpr Index longest_column = Index{1} << 16;

/// The planner for a reduction along axes, and what it has decided.
struct AlongAxes {
  /// Picks the loop shape, and turns the layout's axes to suit it.
  AlongAxes(Layout& layout, const Pass& pass);

  /// All that it may pick.
  static LoopShapeSet possible_shapes();
  LoopShapeSet shapes() const { return shape; }

  /// If above 1, the input is a tall matrix of few columns, and so many rows are read as one. That
  /// fills the lanes, and each column's states are merged afterwards.
  Index fold;
  LoopShape shape;
  /// How many values it reads.
  Index work;
  /// The most values of one result.
  Index longest;
  /// Made once the kernel is loaded, which tells the size of its states.
  std::optional<Tiling> tiling;
};

}  // namespace kernkeep::inline v1::engine
