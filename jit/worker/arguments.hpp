#pragma once

#include <string>
#include <vector>

#include "cachekey/identity.hpp"

namespace kernkeep::inline v1::worker {

/// The command line of Clang's front end for a kernel. Clang's driver is not used: it would search
/// the machine for a toolchain. Throws std::exception for an option that is not allowed.
std::vector<std::string> clang_arguments(const Identity& kernel);

bool has_option(const Recipe& recipe, std::string_view option);

}  // namespace kernkeep::inline v1::worker
