#pragma once

#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {

/// Finds the middle of each segment of some lines: the state of the `span` segments before it.
/// Like the windows themselves, it merges a suffix of one block of segments with a prefix of the
/// next.
struct Middles {
  /// For up to `lanes` lines, whose records are adjacent. Those of the next segment are `stride`
  /// bytes on. `middles` comes with that of the first segment, which stands for all before it.
  void find(const char* totals, Index lines, char* middles, Scratch& room) const;

  const kernels::Table& table;
  const StateRecords& records;
  const kernels::Arguments& arguments;
  /// The record of no values.
  const char* empty;
  Index segments;
  Index span;
  Index stride;
};

}  // namespace kernkeep::inline v1::engine
