#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/error.hpp"
#include "os/clock.hpp"

namespace kernkeep::inline v1::store {

/// Where a hit came from: a bundle, a directory of `Settings::path`, `Settings::cache_dir`, a
/// remote, or another rank.
enum class Tier : std::uint8_t { bundle, path, cache, remote, mpi };

/// Why there was no hit.
enum class Miss : std::uint8_t {
  absent,      ///< There is no such entry.
  no_cache,    ///< There is no cache directory.
  damaged,     ///< The entry's length or checksum is wrong.
  collision,   ///< The entry has our key and another identity.
  untrusted,   ///< Someone else could have written the entry or its directory.
  unreadable,  ///< The file system gave an error.
  timed_out,   ///< Others held the claim, and did not publish in time.
  cycle,       ///< The holder of the claim was waiting for one of ours.
  evicted,     ///< It was removed to keep the cache within its bounds.
  discarded,   ///< Its tool could not load it.
};

/// The spellings that the event log uses, which are those of the enumerators.
std::string_view name_of(Tier tier) noexcept;
std::string_view name_of(Miss miss) noexcept;

/// Whether nothing was wrong but that the entry was not there.
inline bool is_plain_absence(Miss miss) noexcept {
  return miss == Miss::absent || miss == Miss::no_cache;
}

/// What became of one request.
struct Outcome {
  enum class Kind : std::uint8_t {
    missed,    ///< Nothing was to be built, or a Reservation is still open.
    hit,       ///< `payload` came from `tier`.
    produced,  ///< The producer ran because of `miss`. `payload` is the first that was published.
    failed,    ///< The producer ran because of `miss`, and threw `error`.
  };

  Kind kind = Kind::missed;
  Key key;
  std::string payload;
  Tier tier = Tier::cache;
  /// For a hit in a bundle, which of `Wanted::substitutes` it is.
  std::size_t substitute = 0;
  Miss miss = Miss::absent;
  std::optional<Error> error;
  /// Whether another thread or process held the claim for a time.
  bool waited = false;
  /// The faults that were worked around. They have been logged and warned of.
  std::vector<std::string> faults;
  /// For an error's causes: a line for each tier that simply had no entry, and each fault.
  std::vector<std::string> causes;
  /// Of a hit at the first look.
  os::Clock::duration read_time{};
  /// What the build took: ours, or for a hit the one that made the entry, if that is known.
  os::Clock::duration build_time{};

  /// Whether it may be explained by what else is stored. A file system that has just failed is not
  /// asked more, since each call may cost a time-out.
  bool was_absent() const noexcept {
    return kind != Kind::hit && is_plain_absence(miss) && faults.empty();
  }
};

}  // namespace kernkeep::inline v1::store
