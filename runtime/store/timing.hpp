#pragma once

#include <algorithm>
#include <chrono>

#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::store {

/// A hit marks an entry as used at least this often.
inline constexpr std::chrono::hours use_mark_interval{24};

/// The periods of the claim protocol. Only tests change any but the deadline.
struct Timing {
  using Period = std::chrono::milliseconds;

  /// How often a holder shows that it is alive. In a long wait, its claim is read twice as often.
  Period heartbeat{1000};
  /// A claim that has not changed for this long is taken over: ten beats, for a swamped server.
  Period lease{10'000};
  /// A waiter builds for itself after this long, however lively the holder.
  Period deadline = std::chrono::hours(1);
  /// A wait is explained on standard error after this long, and whenever it has grown fourfold.
  Period notice{5000};
  /// Pauses between looks grow to this, which keeps a waiter well within a second of publication.
  Period longest_pause{500};

  static Timing of(const Settings& settings) noexcept {
    constexpr std::uint64_t century = 100ULL * 365 * 24 * 3600;
    const std::uint64_t given = settings.max_wait_seconds;
    return {.deadline = std::chrono::seconds(given == 0 ? century : std::min(given, century))};
  }
};

}  // namespace kernkeep::inline v1::store
