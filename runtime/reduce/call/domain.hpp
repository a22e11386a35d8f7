#pragma once

#include "kernkeep/reduce.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::engine {

/// The axes whose values go into each result, and the shape that this leaves.
struct Domain {
  /// Throws Error if the axes or the groups do not fit the input's shape.
  Domain(const Options& options, bool has_windows, const Dims& input);

  /// Whether the one reduced axis has many results: those of groups, or of windows.
  bool has_result_axis() const { return grouped || windowed; }

  AxisSet reduced;
  /// Whether the first reduced axis becomes an axis of groups. Only labels have more than one.
  bool grouped;
  bool windowed;
  /// Whether a result has an axis for each of the input's.
  bool keeps_rank;
  /// Of each result, less any axis for `q`.
  Dims shape;
};

}  // namespace kernkeep::inline v1::engine
