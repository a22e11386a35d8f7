#pragma once

#include "command/wrap/role.hpp"
#include "command/wrap/words.hpp"

namespace kernkeep::inline v1::command::wrap {

/// Does what the compiler would do for `arguments`, whose first is our own name, and ends the
/// process as it would. Objects come from the store where they can. A link is always run again,
/// which is the simplest way to have it see today's libraries.
[[noreturn]] void run_wrapper(Role role, Words arguments);

}  // namespace kernkeep::inline v1::command::wrap
