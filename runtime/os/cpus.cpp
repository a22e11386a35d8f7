#include "os/cpus.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <mutex>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

#include "cachekey/text.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::os {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

/// Room for 8,192 CPUs, the most that Linux can be built for.
using CpuMask = std::array<cpu_set_t, 8>;

bool read_affinity(CpuMask& mask) noexcept {
  return ::sched_getaffinity(::getpid(), sizeof mask, mask.data()) == 0;
}

/// Empty if it cannot be read. These files have no size, and give a page at a time.
std::string contents(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 1024> buffer{};
  for (ssize_t length = 0; (length = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(length));
  }
  return text;
}

bool lists_cpu(std::string_view names) {
  return std::ranges::count(pieces_of(names, ','), "cpu") != 0;
}

/// Nothing for other text, such as the `max` and `-1` that mean no quota.
std::optional<std::int64_t> positive_number(std::string_view text) {
  const auto number = number_in<std::int64_t>(trim(text));
  return number > 0 ? number : std::nullopt;
}

/// mountinfo writes a blank or a backslash in a path as a backslash and three octal digits.
std::string unescaped(std::string_view path) {
  std::string plain(take_piece(path, '\\'));
  while (path.size() >= 3) {
    unsigned char code = 0;
    std::from_chars(path.begin(), path.begin() + 3, code, 8);
    path.remove_prefix(3);
    plain.append(1, static_cast<char>(code)).append(take_piece(path, '\\'));
  }
  return plain;
}

enum class Version : std::uint8_t { one, two };

int quota_of_group(const std::string& directory, Version version) {
  const std::string text = version == Version::two
                               ? contents(directory + "/cpu.max")
                               : contents(directory + "/cpu.cfs_quota_us") + ' ' +
                                     contents(directory + "/cpu.cfs_period_us");
  std::string_view rest = text;
  const auto quota = positive_number(take_piece(rest, ' '));
  const auto period = positive_number(rest);
  if (!quota || !period) return unlimited;
  return static_cast<int>(std::min<std::int64_t>((*quota - 1) / *period + 1, unlimited));
}

/// Our group's path, from the lines `number:controllers:path`.
std::optional<std::string_view> own_group(std::string_view groups, Version version) {
  while (!groups.empty()) {
    std::string_view line = take_piece(groups, '\n');
    take_piece(line, ':');
    const std::string_view controllers = take_piece(line, ':');
    if (version == Version::two ? controllers.empty() : lists_cpu(controllers)) return line;
  }
  return std::nullopt;
}

/// The tightest quota that a line of mountinfo leads to.
int quota_of_mount(const std::string& root, std::string_view line, std::string_view groups) {
  const std::vector<std::string> fields = pieces_of(line, ' ');
  if (fields.size() < 10) return unlimited;
  const std::string_view type = fields[fields.size() - 3];
  if (type != "cgroup2" && (type != "cgroup" || !lists_cpu(fields.back()))) return unlimited;
  const Version version = type == "cgroup2" ? Version::two : Version::one;

  // A container may have only its own part of the tree mounted.
  const std::string top = fields[3] == "/" ? "" : unescaped(fields[3]);
  const auto group = own_group(groups, version);
  if (!group || !(std::string(*group) + '/').starts_with(top + '/')) return unlimited;

  std::string directory = root + unescaped(fields[4]);
  int least = quota_of_group(directory, version);
  for (std::string_view below = group->substr(top.size()); !below.empty();) {
    directory.append("/").append(take_piece(below, '/'));
    least = std::min(least, quota_of_group(directory, version));
  }
  return least;
}

/// The variable is not ours, so a value that makes no sense is ignored. In a list, the first
/// number is for the outermost level.
int openmp_threads() {
  const std::string value = variable("OMP_NUM_THREADS");
  std::string_view levels = value;
  return static_cast<int>(std::min<std::int64_t>(
      positive_number(take_piece(levels, ',')).value_or(unlimited), unlimited));
}

}  // namespace

int default_threads() {
  return std::min({allowed_cpus(), cpu_quota().value_or(unlimited), openmp_threads()});
}

int allowed_cpus() {
  CpuMask mask{};
  return read_affinity(mask) ? std::max(CPU_COUNT_S(sizeof mask, mask.data()), 1) : 1;
}

std::size_t room_for_threads(std::size_t wanted) {
  std::vector<pid_t> ids(wanted);
  std::mutex gate;
  {
    std::vector<std::jthread> threads;
    const std::scoped_lock until_all_exist(gate);
    try {
      for (pid_t& id : ids) {
        threads.emplace_back([&] {
          const std::scoped_lock lock(gate);
          id = thread_id();
        });
      }
    } catch (const std::system_error&) {
      ids.resize(threads.size());
    }
  }
  // A thread still counts against the limits for a moment after it is joined.
  const auto end = Clock::now() + std::chrono::seconds(1);
  for (const pid_t id : ids) {
    while (::sched_getscheduler(id) != -1 && Clock::now() < end) std::this_thread::yield();
  }
  return ids.size();
}

std::optional<int> cpu_quota(const std::string& root) {
  const std::string groups = contents(root + "/proc/self/cgroup");
  const std::string mounts = contents(root + "/proc/self/mountinfo");
  int least = unlimited;
  for (std::string_view lines = mounts; !lines.empty();) {
    least = std::min(least, quota_of_mount(root, take_piece(lines, '\n'), groups));
  }
  return least == unlimited ? std::nullopt : std::optional(least);
}

}  // namespace kernkeep::inline v1::os
