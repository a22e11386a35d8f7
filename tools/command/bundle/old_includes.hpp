#pragma once

#include <string>
#include <vector>

#include "cachekey/identity.hpp"
#include "resolve/includes.hpp"

// Releases up to 0.2 gave a recipe the headers whose `#include` was switched off too. A stored
// recipe has all that the preprocessor needs to write today's.
namespace kernkeep::inline v1::command {

/// The kernels of those releases whose headers may have come from `add_includes`.
std::vector<Identity> old_kernels_in_bundle(const std::string& path);
std::vector<Identity> old_kernels_in_cache(const std::string& root);

/// What `add_includes` makes of `old`, given its headers as one directory.
Recipe with_includes_followed(Recipe old, resolve::IncludeRecords& records);

}  // namespace kernkeep::inline v1::command
