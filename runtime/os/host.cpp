#include "os/host.hpp"

#include <poll.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "cachekey/key.hpp"
#include "cachekey/text.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace kernkeep::inline v1::os {
namespace {

using Line = std::array<char, 64>;

std::string first_line(const Line& buffer, ssize_t length) {
  const std::string_view text(buffer.data(), length > 0 ? static_cast<std::size_t>(length) : 0);
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace

std::string host_name() {
  utsname names{};
  return ::uname(&names) == 0 ? names.nodename : "";
}

std::string boot_id() {
  const Descriptor file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  Line buffer{};
  return first_line(buffer, ::read(file.get(), buffer.data(), buffer.size()));
}

std::string pid_namespace() {
  Line buffer{};
  return first_line(buffer, ::readlink("/proc/self/ns/pid", buffer.data(), buffer.size()));
}

std::string batch_job() {
  // Slurm, PBS, LSF, Flux and Grid Engine.
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID"}) {
    if (std::string id = variable(name); !id.empty()) return id;
  }
  return "";
}

pid_t thread_id() noexcept { return static_cast<pid_t>(::syscall(SYS_gettid)); }

bool has_ended(pid_t pid) noexcept {
  if (pid <= 0) return false;
  if (::kill(pid, 0) != 0 && errno == ESRCH) return true;
#ifdef SYS_pidfd_open
  // A zombie still answers to kill.
  const Descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  pollfd ended{process.get(), POLLIN, 0};
  return process && ::poll(&ended, 1, 0) == 1;
#else
  return false;
#endif
}

bool is_member_of(gid_t group) {
  if (group == ::getegid()) return true;
  std::vector<gid_t> groups(static_cast<std::size_t>(std::max(::getgroups(0, nullptr), 0)));
  const int count = ::getgroups(static_cast<int>(groups.size()), groups.data());
  return count > 0 && std::ranges::find(groups, group) != groups.end();
}

std::string variable(const char* name) {
  const char* value = ::secure_getenv(name);
  return value ? value : "";
}

std::string setting(const char* name) { return std::string(unquoted(variable(name))); }

std::vector<std::string> all_variables() {
  std::vector<std::string> variables;
  for (char* const* each = environ; each && *each; ++each) variables.emplace_back(*each);
  return variables;
}

std::uint64_t random_bits() noexcept {
  // The other words are enough by themselves where a sandbox refuses getrandom.
  static constinit std::atomic<std::uint64_t> calls{0};
  std::array<std::uint64_t, 5> words = {
      0, calls.fetch_add(1, std::memory_order_relaxed), static_cast<std::uint64_t>(::getpid()),
      static_cast<std::uint64_t>(Clock::now().time_since_epoch().count()),
      static_cast<std::uint64_t>(WallClock::now().time_since_epoch().count())};
  if (::getrandom(words.data(), sizeof words[0], GRND_NONBLOCK) < 0) words[0] = 0;
  return Key::of({reinterpret_cast<const char*>(words.data()), sizeof words}).low;
}

}  // namespace kernkeep::inline v1::os
