#pragma once

#include "reduce/call/layout.hpp"
#include "reduce/call/team.hpp"
#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {

/// Reduces down a tall matrix of few columns, by reading each `fold` of its rows as one row.
struct FoldedJob {
  void run(Team& team) const;
  /// It starts with the record of each column.
  Buffer<char> states(const StateRecords& records, Team& team) const;

  const Layout& layout;
  Index fold;
  const Addresses& origin;
  /// For the loop shape `across`.
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  /// Whether it writes states in place of results.
  bool writes_states;
};

}  // namespace kernkeep::inline v1::engine
