#pragma once

#include "reduce/call/schedule.hpp"
#include "reduce/lists/list_plan.hpp"

namespace kernkeep::inline v1::engine {

/// With fewer layers than this, too many lanes of a stack would idle.
inline constexpr Index least_stack = 6;

/// A reduction over index lists. Each group is reduced in
/// each *layer*, an element of the kept axes. Short groups share packs, with groups or layers in
/// the lanes. A long group is reduced alone, as if it were an axis.
class OverLists final : public Schedule {
 public:
  explicit OverLists(const PlannerInput& given);

  /// Whether each member of a group is a row of layers, and every group is reduced `across`.
  static bool takes_rows(const Layout& joined);
  /// All that it may pick.
  static LoopShapeSet possible_shapes(const Pass& pass);
  LoopShape shape_alone(const Members& members) const;

  /// It can write states only if `takes_rows` holds.
  void run(const Job& job, Team& team) const override;

  /// `groups`, `groups_strided` or `stack`; or `across`, if the short groups are reduced alone too.
  LoopShape short_shape;
  Index layers;
  /// So many of the first long groups are reduced in batches, and not alone.
  Index batched_groups = 0;

 private:
  bool mergeable_;
};

}  // namespace kernkeep::inline v1::engine
