#pragma once

#include <string>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::jit {

/// A stored object only names its libraries. This finds them on this machine, and writes their
/// paths into a copy of it for the system loader. An OpenMP library that the process already has
/// comes before any other. Throws Error for a library that is missing.
std::string bind_for_this_process(const Recipe& recipe, std::string object);

}  // namespace kernkeep::inline v1::jit
