#pragma once

#include "reduce/call/team.hpp"
#include "reduce/labels/over_labels.hpp"
#include "reduce/partial/records.hpp"

namespace kernkeep::inline v1::engine {

/// Runs the kernel of a reduction that streams labels. Threads share out layers and chunks.
struct LabelJob {
  void run(Team& team) const;

  const OverLabels& schedule;
  const Layout& layout;
  const Labels& labels;
  const Addresses& origin;
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  /// If not null, it writes states in place of results.
  const StateRecords* records = nullptr;
};

}  // namespace kernkeep::inline v1::engine
