#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::store {

/// Call after adding an entry with this key and size. It writes the tag for backup programs, and
/// now and then prunes. Returns the faults that it met.
std::vector<std::string> maintain(const Settings& settings, const Key& key, std::uint64_t size);

}  // namespace kernkeep::inline v1::store
