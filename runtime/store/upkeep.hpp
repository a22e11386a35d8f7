#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::store {

/// What a process owes the cache directory after it has added an entry with this key and size: the
/// tag for backup programs, and now and then a pruning. Returns the faults that it met.
std::vector<std::string> keep_up(const Settings& settings, const Key& key, std::uint64_t size);

}  // namespace kernkeep::inline v1::store
