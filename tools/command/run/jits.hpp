#pragma once

#include <vector>

#include "command/cache/diagnosis.hpp"

namespace kernkeep::inline v1::command {

/// `findings`, and one more for each JIT that the `python3` on PATH has.
std::vector<Finding> with_jits(std::vector<Finding> findings);

}  // namespace kernkeep::inline v1::command
