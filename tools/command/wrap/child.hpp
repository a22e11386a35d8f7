#pragma once

#include <sys/types.h>

#include <string>

#include "command/wrap/words.hpp"
#include "os/descriptor.hpp"

// Running the compiler. Unlike an os::Process, it gets our environment, process group and limits,
// just as if the user had started it. For the main thread only.
namespace kernkeep::inline v1::command::wrap {

struct Finished {
  /// As from `waitpid`: 0 is success.
  int status = 0;
  std::string output;
  std::string errors;
};

/// A program that is running, whose output is being kept. Destroying it waits for its end.
class Child {
 public:
  /// `variables` are NAME=VALUE, and replace ours of those names. Throws std::system_error.
  explicit Child(const Words& command, const Words& variables = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { wait(); }

  /// Throws Error if a signal has told us to stop.
  Finished finish();

 private:
  int wait() noexcept;

  os::Descriptor output_;
  os::Descriptor errors_;
  pid_t pid_ = 0;
};

inline Finished run_child(const Words& command, const Words& variables = {}) {
  return Child(command, variables).finish();
}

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
