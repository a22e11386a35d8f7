#pragma once

#include <chrono>

#include "os/floating_point.hpp"

namespace kernkeep::inline v1::os {

/// For every lease, deadline and measurement: no other host and no administrator can move it.
using Clock = std::chrono::steady_clock;

/// Only for the age of files, where a wrong clock costs no more than a recompile.
using WallClock = std::chrono::system_clock;

inline double to_seconds(std::chrono::nanoseconds time) noexcept {
  return in_default_floating_point([&] { return std::chrono::duration<double>(time).count(); });
}

inline double seconds_since(Clock::time_point start) noexcept {
  return to_seconds(Clock::now() - start);
}

}  // namespace kernkeep::inline v1::os
