#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernkeep/settings.hpp"
#include "store/survey.hpp"

namespace kernkeep::inline v1::store {

/// How much may stay in a cache. Here 0 means nothing, and the defaults mean everything.
struct Bounds {
  std::uint64_t size = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t files = std::numeric_limits<std::uint64_t>::max();
  /// Entries that have not been used for longer than this go too.
  std::optional<std::chrono::seconds> age{};
  /// The entry with this key goes last, whatever the clocks say.
  std::optional<Key> spared{};

  static Bounds of(const Settings& settings) noexcept;
};

/// What is to be removed from a cache, or has been.
struct Pruning {
  /// Least recently used first.
  std::vector<StoredFile> entries;
  /// Abandoned temporaries and claims.
  std::vector<StoredFile> leftovers;
  std::uint64_t kept_files = 0;
  std::uint64_t kept_size = 0;
  /// What could not be looked at or removed.
  std::vector<std::string> faults;
};

/// What would have to go for the cache to be within `bounds`. Touches no file.
Pruning plan_pruning(const Survey& found, const Bounds& bounds);

/// Removes the files of a plan, and spaces that it leaves empty, and returns what really went. Safe
/// beside readers, writers and other pruners.
Pruning carry_out(const Pruning& plan);

inline Pruning prune(const std::string& root, const Bounds& bounds) {
  return carry_out(plan_pruning(survey(root), bounds));
}

}  // namespace kernkeep::inline v1::store
