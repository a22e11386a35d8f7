#pragma once

// The whole C++ API, less the optional MPI component.

#include "kernkeep/error.hpp"    // IWYU pragma: export
#include "kernkeep/reduce.hpp"   // IWYU pragma: export
#include "kernkeep/runtime.hpp"  // IWYU pragma: export
#include "kernkeep/store.hpp"    // IWYU pragma: export
