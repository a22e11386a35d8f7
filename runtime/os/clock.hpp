#pragma once

#include <chrono>

namespace kernkeep::inline v1::os {

/// For every lease, deadline and measurement: no other host and no administrator can move it.
using Clock = std::chrono::steady_clock;

/// Only for the age of files, where a wrong clock costs no more than a recompile.
using WallClock = std::chrono::system_clock;

inline double seconds_since(Clock::time_point start) noexcept {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace kernkeep::inline v1::os
