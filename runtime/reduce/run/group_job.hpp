#pragma once

#include "reduce/groups/group_plan.hpp"
#include "reduce/run/axis_job.hpp"

namespace kernkeep::inline v1::engine {

/// Reduces each group in each *layer*, an element of the kept axes. Short groups share packs, with
/// groups or layers in the lanes. A long group is an AxisJob of its own.
class GroupJob {
 public:
  /// Turns the layout's axes to suit, and refers to it and to `plan`.
  GroupJob(Layout& layout, const GroupPlan& plan, const Pass& pass);

  LoopShapeSet shapes() const;
  /// The values that it reads.
  Index work() const;

  void run(const KernelSet& kernels, const kernels::Arguments& arguments, Team& team) const;

 private:
  LoopShape shape_alone(const Members& members) const;
  void run_alone(Index group, const Members& members, const KernelSet& kernels,
                 const kernels::Arguments& arguments, auto& threads) const;
  void run_batches(const kernels::Table& table, const kernels::Block& common, Team& team) const;
  void run_patches(const kernels::Table& table, const kernels::Block& common, Team& team) const;

  const Layout& layout_;
  const GroupPlan& plan_;
  bool mergeable_;
  Index layers_;
  /// `groups`, `stack`, or `across` if each is reduced alone.
  LoopShape short_shape_ = LoopShape::groups;
};

}  // namespace kernkeep::inline v1::engine
