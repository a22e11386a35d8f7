#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernkeep/settings.hpp"
#include "os/clock.hpp"
#include "store/names.hpp"

// The record of what a cache has lately removed to stay within its bounds. It also tells readers
// when that is about to happen. docs/formats.md specifies it.
namespace kernkeep::inline v1::store {

struct Eviction {
  enum class Bound : std::uint8_t { size, files };

  os::WallClock::time_point time;
  Bound bound{};
  std::uint64_t limit = 0;
  /// Whether the entry had been used within a day, which means that the bound is too small.
  bool in_use = false;
  Key entry;

  /// Names an entry among those of all spaces.
  static Key id_of(const Space& space, const Key& key);

  /// Such as "KERNKEEP_MAX_SIZE (5.0 GiB)".
  std::string setting() const;
};

/// Adds to the record. With none it only moves `last_pressure`. Throws os::Failure or Distrust.
void record_evictions(const Settings& settings, std::span<const Eviction> evictions);

/// Oldest first: the last ten thousand or so. What cannot be read is left out.
std::vector<Eviction> read_evictions(const std::string& root);

/// The latest of that entry; null if there is none.
const Eviction* find_eviction(std::span<const Eviction> evictions, const Space& space,
                              const Key& key);

/// When a writer last found the cache over half full; the start of time if none has.
os::WallClock::time_point last_pressure(const std::string& root) noexcept;

}  // namespace kernkeep::inline v1::store
