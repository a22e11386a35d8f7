#pragma once

#include <string>
#include <vector>

#include "cachekey/identity.hpp"

// The kernels that a cache or a bundle holds, to make them again. Reducers' probes are left out,
// since they come with their reductions. Each throws Error if an entry is damaged, or there is
// none.
namespace kernkeep::inline v1::command {

std::vector<Identity> kernels_in_cache(const std::string& root);
std::vector<Identity> kernels_in_bundle(const std::string& path);

}  // namespace kernkeep::inline v1::command
