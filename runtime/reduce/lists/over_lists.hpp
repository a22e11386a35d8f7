#pragma once

#include "reduce/call/layout.hpp"
#include "reduce/codegen/loop_shapes.hpp"
#include "reduce/lists/list_plan.hpp"

namespace kernkeep::inline v1::engine {

/// With fewer layers than this, too many lanes of a stack would idle.
inline constexpr Index least_stack = 6;

/// The planner for a reduction over index lists, and what it has decided. Each group is reduced in
/// each *layer*, an element of the kept axes. Short groups share packs, with groups or layers in
/// the lanes. A long group is reduced alone, as if it were an axis.
class OverLists {
 public:
  /// Turns the layout's axes to suit, and refers to it, but not to `groups`.
  OverLists(Layout& layout, const Pass& pass, const ListPlan& groups);

  /// Whether each member of a group is a row of layers, and every group is reduced `across`.
  static bool takes_rows(const Layout& layout);
  /// All that it may pick.
  static LoopShapeSet possible_shapes(const Pass& pass);
  LoopShapeSet shapes() const { return shapes_; }
  LoopShape shape_alone(const Members& members) const;

  /// `groups`, `groups_strided` or `stack`; or `across`, if the short groups are reduced alone too.
  LoopShape short_shape;
  Index layers;
  /// So many of the first long groups are reduced in batches, and not alone.
  Index batched_groups = 0;
  /// How many values it reads.
  Index work = 0;
  /// The most values of one result.
  Index longest;

 private:
  const Layout* layout_;
  bool mergeable_;
  LoopShapeSet shapes_;
};

}  // namespace kernkeep::inline v1::engine
