#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "resolve/explanation.hpp"
#include "store/bundle.hpp"
#include "store/survey.hpp"

// What a namespace of the Store holds, to explain a miss. No payload is read, since it may be
// large; what cannot be read is left out, and nothing is checked for trust.
namespace kernkeep::inline v1::resolve {

struct StoredEntry : store::NamespacedIdentity {
  /// Its file, or its bundle.
  std::string place;
  /// In a bundle, the start of time.
  os::WallClock::time_point written{};

  /// As in a cache and in the event log.
  Key key() const noexcept { return Key::of(identity); }
};

/// Nothing if the file is gone, or its identity is damaged.
std::optional<StoredEntry> read_stored_entry(const store::StoredFile& file);

/// The `most` newest entries of `space` in the directories of `settings`, and then as many from
/// each bundle.
std::vector<StoredEntry> entries_of(const store::Space& space, const Settings& settings,
                                    std::span<const store::Bundle* const> bundles,
                                    std::size_t most = 16);

/// The one with the fewest lines that differ, and of those the longest common start.
std::optional<Nearest> find_nearest_entry(std::string_view identity,
                                          std::span<const StoredEntry> stored);

}  // namespace kernkeep::inline v1::resolve
