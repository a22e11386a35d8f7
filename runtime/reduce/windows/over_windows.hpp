#pragma once

#include <vector>

#include "reduce/call/layout.hpp"
#include "reduce/codegen/loop_shapes.hpp"

namespace kernkeep::inline v1::engine {

/// Neighbouring segments of a line that look alike to a kernel.
struct SegmentRun {
  Index first;
  Index count;
  kernels::Segment segment;
};

/// The planner for a reduction over windows, and what it has decided.
///
/// A *line* is the values along the axis, for one element of the kept axes. Windows are numbered
/// by the index at which they end, which for a centred one may lie past the line, and cut into
/// *segments* of equal length. The lanes hold lines, or if those are few, segments of one line.
class OverWindows {
 public:
  /// Turns the layout's axes to suit.
  OverWindows(Layout& layout, const Pass& pass);

  /// All that it may pick for this pass.
  static LoopShapeSet possible_shapes(const Pass& pass);
  LoopShapeSet shapes() const { return shape; }

  /// Cuts the lines into segments, once the kernel is loaded, which tells the size of its states.
  void cut(const kernels::Table& table);

  LoopShape shape;
  bool lines_in_lanes;
  Index lines;
  Index length;  ///< Of a line.
  /// The indices whose results are written: all, unless these are changed before `cut`.
  Index first_result = 0;
  Index end_of_results = length;
  /// How far a window reaches, but no further than a line allows.
  Index before;
  Index after;
  /// How many values it reads, or as many as would take as long.
  Index work;
  /// The most values of one result.
  Index longest;

  Index segment_length = 1;
  Index segments = 0;
  /// So many whole segments before each are in all of its windows. They are reduced beforehand.
  Index middle_segments = 0;
  /// Whether they are all of those before it, as every window starts at index 0.
  bool is_cumulative;
  std::vector<SegmentRun> runs;

 private:
  /// Whether its kernel merges states, and keeps no values.
  bool merges() const { return shape == LoopShape::windows || shape == LoopShape::windows_strided; }
  LoopShape choose_shape(const Layout& layout, const Pass& pass) const;
  Index sorted_segment_length() const;
  Index ordered_segment_length() const;
  Index longest_merged_segment(const kernels::Table& table) const;
  kernels::Segment segment_at(Index number) const;
};

}  // namespace kernkeep::inline v1::engine
