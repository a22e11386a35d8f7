#pragma once

#include <string>

#include "cachekey/identity.hpp"

namespace kernkeep::inline v1::worker {

/// Links the relocatable `object` of `kernel`, and writes the shared object to standard output.
/// Throws for an entry or a symbol that is missing, and is false if the linker fails.
bool link(const Identity& kernel, const std::string& object);

}  // namespace kernkeep::inline v1::worker
