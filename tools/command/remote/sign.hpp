#pragma once

#include <string>
#include <vector>

namespace kernkeep::inline v1::command {

/// Throws Error unless each bundle has beside it the signature of a key that the environment
/// trusts.
void check_signatures(const std::vector<std::string>& bundles, bool names_signers);

}  // namespace kernkeep::inline v1::command
