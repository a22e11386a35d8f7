#pragma once

#include "kernkeep/reduce.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::engine {

/// The axes that a call reduces of an input with `rank` axes, counted from 0 and in the order
/// given. Every language gets them here. Throws Error for one that is out of range or repeated.
KERNKEEP_API Dims reduced_axes(std::span<const Reducer> reducers, const Options& options,
                               std::size_t rank);

/// The axes whose values go into each result, and the shape that this leaves.
struct Domain {
  /// Throws Error if the axes or the groups do not fit the input's shape.
  Domain(std::span<const Reducer> reducers, const Options& options, const Dims& input);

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
