#include "os/process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "cachekey/spelling.hpp"
#include "os/clock.hpp"

namespace kernkeep::inline v1::os {
namespace {

using namespace std::chrono_literals;

/// How long a child may take to end after we hang up.
constexpr auto grace = 2s;

void check(int error, const char* what) {
  if (error != 0) throw std::system_error(error, std::generic_category(), what);
}

struct SpawnOptions {
  SpawnOptions() {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  void give(const Descriptor& descriptor, int number) {
    check(::posix_spawn_file_actions_adddup2(&actions, descriptor.get(), number), "posix_spawn");
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

Process::Progress progress_of(ssize_t count) noexcept {
  if (count > 0) return Process::Progress::some;
  const bool try_again = count < 0 && (errno == EAGAIN || errno == EINTR);
  return try_again ? Process::Progress::none : Process::Progress::ended;
}

}  // namespace

std::vector<char*> c_array(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno,
        "socketpair");
  std::pair pair{Descriptor::above_standard_streams(ends[0]),
                 Descriptor::above_standard_streams(ends[1])};
  check(pair.first && pair.second ? 0 : errno, "socketpair");
  return pair;
}

Process::Process(const std::vector<std::string>& arguments,
                 const std::vector<std::string>& environment) {
  auto [socket, childs_socket] = socket_pair();
  auto [errors, childs_errors] = socket_pair();
  SpawnOptions options;
  options.give(childs_socket, STDIN_FILENO);
  options.give(childs_socket, STDOUT_FILENO);
  options.give(childs_errors, STDERR_FILENO);
  check(::posix_spawn(&pid_, arguments.front().c_str(), &options.actions, &options.attributes,
                      c_array(arguments).data(), c_array(environment).data()),
        "posix_spawn");
  socket_ = std::move(socket);
  errors_ = std::move(errors);
}

Process::Progress Process::send(std::string_view& bytes, std::chrono::milliseconds patience) {
  if (const auto instead = wait_for(POLLOUT, patience)) return *instead;
  const ssize_t count =
      ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  return progress_of(count);
}

Process::Progress Process::receive(std::string& bytes, std::chrono::milliseconds patience) {
  if (const auto instead = wait_for(POLLIN, patience)) return *instead;
  std::array<char, 8192> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return progress_of(count);
}

void Process::wait_for_any(std::span<const Process* const> processes,
                           std::chrono::milliseconds patience) {
  std::vector<pollfd> watched;
  watched.reserve(processes.size());
  for (const Process* process : processes) watched.push_back({process->socket_.get(), POLLIN, 0});
  ::poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
}

std::optional<Process::Progress> Process::wait_for(short event,
                                                   std::chrono::milliseconds patience) {
  pollfd watched{socket_.get(), event, 0};
  if (::poll(&watched, 1, static_cast<int>(patience.count())) > 0) return std::nullopt;
  // The socket outlives the child if the host forked while we held the child's end.
  if (pid_ == 0) return Progress::ended;
  reap(WNOHANG);
  return Progress::none;
}

bool Process::reap(int flags) noexcept {
  while (pid_ != 0) {
    int status = 0;
    const pid_t reaped = ::waitpid(pid_, &status, flags);
    if (reaped == 0) return false;
    if (reaped > 0) status_ = status;
    if (reaped > 0 || errno != EINTR) pid_ = 0;
  }
  return true;
}

void Process::stop() noexcept {
  // Unlike closing, this reaches the child even if a fork of the host holds a copy of our end.
  ::shutdown(socket_.get(), SHUT_WR);
  for (const auto end = Clock::now() + grace; pid_ != 0 && Clock::now() < end;) {
    if (wait_for(POLLIN, 20ms)) continue;
    std::array<char, 4096> unwanted;
    const ssize_t count = ::recv(socket_.get(), unwanted.data(), unwanted.size(), MSG_DONTWAIT);
    if (progress_of(count) == Progress::ended) break;
  }
  // Only a process that is still our child is signalled: the number of any other may be reused.
  if (!reap(WNOHANG)) ::kill(pid_, SIGKILL);
  reap(0);
}

Descriptor Process::detach() {
  reap(0);
  return status_.value_or(0) == 0 ? std::move(socket_) : Descriptor();
}

std::string Process::describe_end() {
  stop();
  std::string text = "ended";
  if (status_ && WIFEXITED(*status_)) text += fmt::format(" with status {}", WEXITSTATUS(*status_));
  if (status_ && WIFSIGNALED(*status_)) text += fmt::format(" on signal {}", WTERMSIG(*status_));
  std::array<char, 1024> words;
  const ssize_t count = ::recv(errors_.get(), words.data(), words.size(), MSG_DONTWAIT);
  if (count > 0) text.append(": ").append(trim({words.data(), static_cast<std::size_t>(count)}));
  return text;
}

}  // namespace kernkeep::inline v1::os
