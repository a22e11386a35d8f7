#pragma once

#include "reduce/codegen/kernel_set.hpp"
#include "reduce/plan/over_lists.hpp"
#include "reduce/run/states.hpp"
#include "reduce/run/team.hpp"

namespace kernkeep::inline v1::engine {

/// Runs the kernels of a reduction over index lists.
struct GroupJob {
  void run(Team& team) const;

  const OverLists& schedule;
  const Layout& layout;
  const ListPlan& groups;
  const Addresses& origin;
  const KernelSet& kernels;
  const kernels::Arguments& arguments;
  /// If not null, it writes states in place of results. `OverLists::takes_rows` must hold.
  const StateRecords* records = nullptr;
};

}  // namespace kernkeep::inline v1::engine
