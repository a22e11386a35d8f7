#pragma once

#include <vector>

#include "reduce/call/schedule.hpp"

namespace kernkeep::inline v1::engine {

/// Neighbouring segments of a line that look alike to a kernel. Those at the ends of a line are run
/// apart, so that every lane of a call has the same bounds and no step needs a mask.
struct SegmentRun {
  Index first;
  Index count;
  kernels::Segment segment;
};

/// A reduction over windows.
///
/// A *line* is the values along the axis, for one element of the kept axes. Windows are numbered
/// by the index at which they end, which for a centred one may lie past the line, and cut into
/// *segments* of equal length. The lanes hold lines, or if those are few, segments of one line.
///
///                   | leaving rows |    middle    |   segment    |
///     window at r:         [=======================r]
///                          suffix   whole segments  prefix
///
/// A segment is as long as a window, or an equal part of a long one. A long window has a *middle*,
/// which the host merges from the totals of segments. So the states that a kernel keeps stay in
/// cache, one long line still fills the lanes, and a running total is the case with no leaving
/// rows.
class OverWindows final : public Schedule {
 public:
  /// Any earlier states of a piece are the last stream of its layout.
  explicit OverWindows(const PlannerInput& given);

  /// All that it may pick for this pass.
  static LoopShapeSet possible_shapes(const Pass& pass);

  void cut(const KernelSet& kernels) override;
  void run(const Job& job, Team& team) const override;

  LoopShape shape;
  bool lines_in_lanes;
  Index lines;
  Index length;  ///< Of a line.
  /// The indices whose results are written: all, but for the margins of a piece.
  Index first_result = 0;
  Index end_of_results = length;
  /// How far a window reaches, but no further than a line allows.
  Index before;
  Index after;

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
  LoopShape choose_shape(const Pass& pass) const;
  Index sorted_segment_length() const;
  Index ordered_segment_length() const;
  Index longest_merged_segment(const kernels::Table& table) const;
  kernels::Segment segment_at(Index number) const;

  bool rounds_;
};

}  // namespace kernkeep::inline v1::engine
