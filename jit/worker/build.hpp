#pragma once

#include "cachekey/identity.hpp"

namespace kernkeep::inline v1::worker {

/// Compiles and links a kernel, and writes the shared object to the standard output stream. After a
/// failure it returns false with the reason on the standard error stream, or throws the reason.
/// Once for each process.
bool build(const Identity& kernel);

}  // namespace kernkeep::inline v1::worker
