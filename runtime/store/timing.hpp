#pragma once

#include <chrono>

namespace kernkeep::inline v1::store {

/// A hit marks an entry as used only this often, so that ten thousand ranks do not all write.
inline constexpr std::chrono::hours use_mark_interval{24};

/// The periods of the claim protocol. Only tests change them.
struct Timing {
  using Period = std::chrono::milliseconds;

  /// How often a holder shows that it is alive. Waiters read its claim at most twice as often.
  Period heartbeat{1000};
  /// A claim that has not changed for this long is taken over: ten beats, for a swamped server.
  Period lease{10'000};
  /// A waiter builds for itself after this long, however lively the holder.
  Period deadline{120'000};
  /// A wait of this long is explained on standard error.
  Period notice{5000};
  /// Pauses between looks grow to this, which keeps a waiter well within a second of publication.
  Period longest_pause{500};
};

}  // namespace kernkeep::inline v1::store
