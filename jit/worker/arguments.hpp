#pragma once

#include <string>
#include <vector>

#include "cachekey/identity.hpp"

namespace kernkeep::inline v1::worker {

/// The command line of Clang's front end for a kernel. Clang's driver is not used: it would search
/// the machine for a toolchain. Throws std::exception for an option that is not allowed.
std::vector<std::string> clang_arguments(const Identity& kernel, bool standard_headers_first);

/// Those that precompile what a user's reducer is given, into a file with the name of `target`.
std::vector<std::string> prelude_arguments(Target target);

}  // namespace kernkeep::inline v1::worker
