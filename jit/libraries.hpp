#pragma once

#include <string>

#include "kernkeep/recipe.hpp"

// A stored object only names its libraries. These find them on this machine, and write their paths
// into a copy of it for the system loader. Both throw Error for a library that is missing.
namespace kernkeep::inline v1::jit {

/// For loading at once. An OpenMP library that the process already has comes before any other.
std::string bind_for_this_process(const Recipe& recipe, std::string object);

/// For a file that other programs will load. Their own libomp.so.5 comes before kernkeep's.
std::string bind_for_any_process(const Recipe& recipe, std::string object);

}  // namespace kernkeep::inline v1::jit
