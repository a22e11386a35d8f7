#pragma once

#include <string>

#include "command/wrap/words.hpp"

// Running the compiler. Unlike an os::Process, it gets our environment, process group and limits,
// just as if the user had started it. For the main thread only.
namespace kernkeep::inline v1::command::wrap {

struct Finished {
  /// As from `waitpid`: 0 is success.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs `command` to its end. `variables` are NAME=VALUE, and replace ours of those names. Throws
/// std::system_error if it cannot start, and Error if a signal has told us to stop.
Finished run_child(const Words& command, const Words& variables = {});

/// From now on a signal that would end us goes to the child, and lets us clean up first.
void defer_signals();
/// Whether such a signal has come.
bool is_interrupted() noexcept;
/// Ends this process by that signal, or else as `status` from `waitpid` says.
[[noreturn]] void end_like(int status);

/// Reads standard input to its end, and gives each later child the same text.
void keep_standard_input();

/// Replaces this process. Ends it as a shell does if the program cannot be run.
[[noreturn]] void become(const Words& command);

}  // namespace kernkeep::inline v1::command::wrap
