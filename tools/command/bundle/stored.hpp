#pragma once

#include <string>
#include <vector>

#include "cachekey/identity.hpp"
#include "resolve/stored_entries.hpp"

// What a cache or a bundle holds, to make it again. Each throws Error if an entry is damaged.
namespace kernkeep::inline v1::command {

/// Reducers' probes are left out, since they come with their reductions.
std::vector<Identity> kernels_in_cache(const std::string& root);
std::vector<Identity> kernels_in_bundle(const std::string& path);

/// An entry of the Store. Only its own compiler could make it again, so it is copied as it is.
struct CarriedEntry : resolve::StoredEntry {
  std::string payload;
  std::chrono::microseconds build_time{};
};

/// Those that a lookup would not trust are left out, with a warning: their code is copied to where
/// it is trusted as given. Kernels need no such check, since they are compiled again.
std::vector<CarriedEntry> entries_in_cache(const std::string& root);
std::vector<CarriedEntry> entries_in_bundle(const std::string& path);

}  // namespace kernkeep::inline v1::command
