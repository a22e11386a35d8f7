#pragma once

#include "reduce/axes/tiling.hpp"
#include "reduce/call/team.hpp"
#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {

/// Runs a kernel over the tiles and the tree of a Tiling. Threads share out tiles and subtrees.
struct AxisJob {
  void run(Team& team) const;
  void run(Worker& worker) const;

  const Tiling& tiling;
  const Addresses& origin;
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  /// If not null, the elements that are taken of the fiber's only axis.
  const Member* members = nullptr;
  /// If not null, it writes states in place of results.
  const StateRecords* records = nullptr;
};

}  // namespace kernkeep::inline v1::engine
