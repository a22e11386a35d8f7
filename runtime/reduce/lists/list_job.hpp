#pragma once

#include "reduce/call/team.hpp"
#include "reduce/codegen/kernel_set.hpp"
#include "reduce/lists/over_lists.hpp"
#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {

/// Runs the kernels of a reduction over index lists.
struct ListJob {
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
