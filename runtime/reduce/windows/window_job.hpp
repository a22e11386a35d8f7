#pragma once

#include "reduce/call/team.hpp"
#include "reduce/windows/over_windows.hpp"

namespace kernkeep::inline v1::engine {

/// Runs the kernel of a reduction over windows.
struct WindowJob {
  void run(Team& team) const;

  const OverWindows& schedule;
  const Layout& layout;
  const Addresses& origin;
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  /// Whether the layout's last stream has a record for each line: the state of values that came
  /// before it, and are in all of its windows.
  bool resumes = false;
};

}  // namespace kernkeep::inline v1::engine
