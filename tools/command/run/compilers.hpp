#pragma once

#include <string>
#include <utility>
#include <vector>

namespace kernkeep::inline v1::command {

using Variables = std::vector<std::pair<std::string, std::string>>;

/// Makes links to kernkeep-wrap for the compilers that are installed, and gives the variables that
/// put those in front. Throws Error if there is no place for the links.
Variables wrap_compilers();

}  // namespace kernkeep::inline v1::command
