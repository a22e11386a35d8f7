#pragma once

#include "kernkeep/reduce.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::engine {

/// The axes whose values go into each result, and the shape that this leaves.
struct Domain {
  /// Throws Error if the axes or the groups do not fit the input's shape.
  Domain(const Options& options, const Dims& input);

  AxisSet reduced;
  /// Whether the one reduced axis becomes an axis of groups.
  bool grouped;
  /// Whether a result has an axis for each of the input's.
  bool keeps_rank;
  /// Of each result, less any axis for `q`.
  Dims shape;
};

}  // namespace kernkeep::inline v1::engine
