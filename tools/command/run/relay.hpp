#pragma once

#include "command/wrap/words.hpp"

namespace kernkeep::inline v1::command {

/// Runs `command` with our streams and signal handling, and passes on the signals that are sent to
/// us. Gives its status, as from `waitpid`, and leaves those signals blocked. Throws Error.
int run_and_relay_signals(const wrap::Words& command);

/// Ends this process as that status says, with no core file of its own.
[[noreturn]] void end_as_command_did(int status);

}  // namespace kernkeep::inline v1::command
