#pragma once

#include "cachekey/identity.hpp"
#include "jit/worker/clashes.hpp"

namespace kernkeep::inline v1::worker {

/// Compiles and links a kernel, and writes the shared object to the standard output stream. After a
/// failure it returns false with the reason on the standard error stream, or throws the reason.
/// Once for each process.
bool build(Identity kernel, const Clashes& clashes);

}  // namespace kernkeep::inline v1::worker
