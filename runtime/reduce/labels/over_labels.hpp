#pragma once

#include "reduce/call/schedule.hpp"

namespace kernkeep::inline v1::engine {

/// Mergeable reducers over labels. The values of each
/// *layer*, an element of the kept axes, are cut into *chunks* in the order of memory. A chunk is
/// read into a state for each label, and the chunks are merged as a fixed tree.
class OverLabels final : public Schedule {
 public:
  /// It bears on the order of additions, and so is kernel ABI.
  static constexpr Index piece_length = 4096;

  /// Whether it takes this pass. If not, OverLists does.
  static bool takes(const PlannerInput& given);
  /// The last stream of its layout is the position among the labels. So weights that are broadcast
  /// along one of the labelled axes, and slices, need no copy.
  explicit OverLabels(const PlannerInput& given);

  static LoopShapeSet possible_shapes() { return {LoopShape::labels, LoopShape::labels_stack}; }

  void run(const Job& job, Team& team) const override;

  LoopShape shape = LoopShape::labels;
  /// Of each result's stream, from one group to the next.
  Addresses group_strides{};
  /// The neighbouring layers that a kernel takes at once, and those that a task takes.
  Index pack_layers = 1;
  Index tile_layers = 1;
  /// The most positions of one kernel call, and of one chunk.
  Index piece = piece_length;
  Index chunk = 0;

 private:
  void choose_shape(Index labels);
};

}  // namespace kernkeep::inline v1::engine
