#include "command/wrap/child.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "command/cli/escapes.hpp"
#include "command/wrap/files.hpp"
#include "kernkeep/error.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/log.hpp"
#include "os/process.hpp"
#include "store/ledger.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

std::atomic<int> received_signal;
std::atomic<pid_t> awaited_child;
bool has_kept_input = false;

void pass_on(int number) {
  received_signal = number;
  if (const pid_t child = awaited_child) ::kill(child, number);
}

os::Descriptor file_in_memory() {
  auto file = os::Descriptor::above_standard_streams(::memfd_create("kernkeep", MFD_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), "memfd_create");
  return file;
}

void rewind_kept_input() {
  if (has_kept_input) ::lseek(STDIN_FILENO, 0, SEEK_SET);
}

}  // namespace

Finished run_child(const Words& command, const Words& variables) {
  const os::Descriptor output = file_in_memory();
  const os::Descriptor errors = file_in_memory();
  Words environment = variables;
  for (const std::string& entry : os::all_variables()) {
    if (!has(variables, {entry.substr(0, entry.find('=')) + "=*"})) environment.push_back(entry);
  }
  rewind_kept_input();

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  if (!has_kept_input) {
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, command.front().c_str(), &actions, nullptr,
                                   os::c_array(command).data(), os::c_array(environment).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());

  awaited_child = pid;
  if (is_interrupted()) ::kill(pid, received_signal);
  int status = W_EXITCODE(1, 0);
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  awaited_child = 0;
  if (is_interrupted()) throw Error(ErrorCode::interrupted, "interrupted");
  return {status, read_file(output.get()).value(), read_file(errors.get()).value()};
}

void defer_signals() {
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(number, pass_on) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignores it, no child's status could be had.
}

bool is_interrupted() noexcept { return received_signal != 0; }

void end_like(int status) {
  const int of_child = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (const int number = is_interrupted() ? received_signal.load() : of_child) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    std::_Exit(128 + number);
  }
  std::exit(WEXITSTATUS(status));  // NOLINT(concurrency-mt-unsafe): no other thread ends us.
}

void keep_standard_input() {
  if (has_kept_input) return;
  const os::Descriptor copy = file_in_memory();
  std::array<char, 1 << 16> buffer{};
  for (ssize_t count = 0; (count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
    os::write_all(copy.get(), "standard input", {buffer.data(), static_cast<std::size_t>(count)});
  }
  ::dup2(copy.get(), STDIN_FILENO);
  has_kept_input = true;
}

void become(const Words& command) {
  if (is_interrupted()) end_like(0);
  rewind_kept_input();
  store::Ledger::flush_all();  // An exec runs no exit handlers.
  ::execvp(command.front().c_str(), os::c_array(command).data());
  const int error = errno;
  os::notify(fmt::format("cannot run {}: {}", shown(command.front()), os::error_text(error)));
  std::_Exit(error == ENOENT ? 127 : 126);
}

}  // namespace kernkeep::inline v1::command::wrap
