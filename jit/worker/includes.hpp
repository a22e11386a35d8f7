#pragma once

#include <string>
#include <vector>

#include "jit/include_record.hpp"

namespace kernkeep::inline v1::worker {

/// Runs the preprocessor on `recipe` and these absolute directories, for every Target, so that one
/// recipe serves them all. Errors in the source are left for the compile to report.
jit::IncludeRecord follow_includes(const Recipe& recipe,
                                   const std::vector<std::string>& directories);

}  // namespace kernkeep::inline v1::worker
