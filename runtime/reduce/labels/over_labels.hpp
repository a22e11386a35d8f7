#pragma once

#include "reduce/call/layout.hpp"
#include "reduce/codegen/loop_shapes.hpp"
#include "reduce/labels/labels.hpp"

namespace kernkeep::inline v1::engine {

/// The planner for mergeable reducers over labels, and what it has decided. The values of each
/// *layer*, an element of the kept axes, are cut into *chunks* in the order of memory. A chunk is
/// read into a state for each label, and the chunks are merged as a fixed tree.
class OverLabels {
 public:
  /// It bears on the order of additions, and so is kernel ABI.
  static constexpr Index piece_length = 4096;

  /// Whether it takes this pass. If not, OverLists does.
  static bool takes(const Pass& pass, const Input& input, const Domain& domain,
                    std::span<const Index* const> results);
  /// Its last stream is the position among the labels. `results` are as for Layout.
  static Layout layout_for(const Pass& pass, const Input& input, const Domain& domain,
                           std::span<const Index* const> results);

  /// Turns the axes of such a layout to suit.
  OverLabels(Layout& layout, const Labels& labels, const Domain& domain,
             std::span<const Index* const> results);

  static LoopShapeSet possible_shapes() { return {LoopShape::labels, LoopShape::labels_stack}; }
  LoopShapeSet shapes() const { return shape; }

  LoopShape shape = LoopShape::labels;
  /// Of each result's stream, from one group to the next.
  Addresses group_strides{};
  /// The neighbouring layers that a kernel takes at once, and those that a task takes.
  Index pack_layers = 1;
  Index tile_layers = 1;
  /// The most positions of one kernel call, and of one chunk.
  Index piece = piece_length;
  Index chunk;
  /// How many values it reads.
  Index work;
  /// The most values of one result.
  Index longest;
};

}  // namespace kernkeep::inline v1::engine
