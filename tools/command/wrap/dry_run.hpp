#pragma once

#include <vector>

#include "command/wrap/words.hpp"

namespace kernkeep::inline v1::command::wrap {

/// What GCC's or Clang's driver prints for `-###`.
struct DryRun {
  /// The programs that it would run, each with its arguments.
  std::vector<Words> jobs;
  /// Its own warnings, each a whole line.
  Words warnings;

  /// Throws Uncacheable if the driver refuses `command`.
  static DryRun of(Words command);
};

}  // namespace kernkeep::inline v1::command::wrap
