#pragma once

#include <string_view>

namespace kernkeep::inline v1::resolve {

/// Throws Error, with the reason, unless `object` has the structure of a whole shared object for
/// this machine. The system loader trusts that structure, and a file that is cut short kills the
/// process. Nothing can vouch for the code. Any bytes may be given.
void check_loadable(std::string_view object);

}  // namespace kernkeep::inline v1::resolve
