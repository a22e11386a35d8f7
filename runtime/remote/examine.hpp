#pragma once

#include <vector>

#include "remote/remotes.hpp"

namespace kernkeep::inline v1::remote {

/// The findings of `kernkeep doctor`. With a signing key it writes one small object, `probe`.
std::vector<Answer> examine(Remotes& remotes);

}  // namespace kernkeep::inline v1::remote
