#pragma once

#include <atomic>
#include <utility>

#include "kernkeep/settings.hpp"
#include "os/key_map.hpp"
#include "os/log.hpp"
#include "os/settings.hpp"
#include "store/bundles.hpp"
#include "store/counters.hpp"
#include "store/ledger.hpp"
#include "store/remote.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {

/// Where a Runtime or a Store looks for entries, and what it has found. Its kernels and all its
/// namespaces share one. Constructing it touches nothing. Thread-safe and free of locks.
struct Tiers {
  explicit Tiers(Settings given) : settings(os::with_absolute_paths(std::move(given))) {}

  Settings settings;
  Timing timing = Timing::of(settings);
  os::EventLog log{settings};
  Bundles bundles{settings.path};
  Remote remote{settings};
  Counters counters;
  Ledger* ledger = &Ledger::of(settings);
  /// The entries that their tool could not load, by `Cache::discard`.
  os::KeyMap discarded;
  std::atomic<bool> has_discarded{false};
};

}  // namespace kernkeep::inline v1::store
