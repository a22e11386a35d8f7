#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/descriptor.hpp"

namespace kernkeep::inline v1::os {

/// `texts` as `exec` takes them.
std::vector<char*> c_array(const std::vector<std::string>& texts);

/// Our end and a child's. A socket, because a write to one can be kept from raising SIGPIPE. Throws
/// std::system_error.
std::pair<Descriptor, Descriptor> socket_pair();

/// A child process whose standard input and output are a socket to us. It inherits no signal
/// handling and no environment, and is in a process group of its own, so that a Ctrl-C which the
/// host handles does not end it. The host may ignore SIGCHLD, reap every child, close its standard
/// streams or leave SIGPIPE fatal. For one thread.
class Process {
 public:
  enum class Progress : std::uint8_t { some, none, ended };

  /// Starts the program `arguments[0]`. Throws std::system_error if it cannot.
  Process(const std::vector<std::string>& arguments, const std::vector<std::string>& environment);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(); }

  /// Waits up to `patience` to write a part of `bytes`, which it removes.
  Progress send(std::string_view& bytes, std::chrono::milliseconds patience);
  /// Waits up to `patience` to append some of the child's output to `bytes`.
  Progress receive(std::string& bytes, std::chrono::milliseconds patience);

  /// Waits up to `patience` for one of `processes` to have output, or to end.
  static void wait_for_any(std::span<const Process* const> processes,
                           std::chrono::milliseconds patience);

  /// For a child that forks and ends at once: waits for that, and gives up the socket, which then
  /// leads to a process that is no child of ours. Empty if the child has failed.
  Descriptor detach();

  /// Stops the child, and says how it ended and what it wrote to its standard error.
  std::string describe_end();

 private:
  std::optional<Progress> wait_for(short event, std::chrono::milliseconds patience);
  bool reap(int flags) noexcept;
  /// Hangs up, which asks the child to end; kills it if it does not; and reaps it.
  void stop() noexcept;

  Descriptor socket_;
  Descriptor errors_;
  pid_t pid_ = 0;              // 0 once it is reaped, by us or by the host.
  std::optional<int> status_;  // Nothing if the host took it.
};

}  // namespace kernkeep::inline v1::os
