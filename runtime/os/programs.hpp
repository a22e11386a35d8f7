#pragma once

#include <string>
#include <vector>

namespace kernkeep::inline v1::os {

/// Where kernkeep's own programs and its OpenMP library may be installed, the likeliest first.
std::vector<std::string> program_directories();

}  // namespace kernkeep::inline v1::os
