#pragma once

#include <utility>

#include "kernkeep/settings.hpp"
#include "os/log.hpp"
#include "os/settings.hpp"
#include "store/bundles.hpp"
#include "store/counters.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {

/// Where a Runtime or a Store looks for entries, and what it has found. Its kernels and all its
/// namespaces share one. Constructing it touches nothing. Thread-safe and free of locks.
struct Tiers {
  explicit Tiers(Settings given) : settings(os::with_absolute_paths(std::move(given))) {}

  Settings settings;
  Timing timing;
  os::EventLog log{settings.log};
  Bundles bundles{settings.path};
  Counters counters;
};

}  // namespace kernkeep::inline v1::store
