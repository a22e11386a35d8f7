#include "store/remote_helper.hpp"

#include <sys/auxv.h>
#include <sys/stat.h>

#include <memory>
#include <system_error>
#include <thread>

#include "cachekey/bytes.hpp"
#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/fork.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "os/programs.hpp"
#include "os/publication.hpp"
#include "store/remote_protocol.hpp"

namespace kernkeep::inline v1::store {
namespace {

using namespace std::chrono_literals;

/// A helper that keeps dying or hanging is started no more often than this in `restart_period`.
constexpr int most_starts = 2;
constexpr auto restart_period = 10min;

ino_t inode_of(int descriptor) noexcept {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/// Never destroyed, and its socket never closed: another thread may be about to use it.
struct Helper {
  /// A host may close every descriptor, and the number may then come to mean something else.
  bool is_usable() const noexcept { return !is_lost && inode != 0 && inode_of(socket) == inode; }

  std::string purpose;
  int socket = -1;
  ino_t inode = 0;
  std::string failure = "kernkeep-remote keeps ending";
  os::Clock::time_point started = os::Clock::now();
  std::atomic<bool> is_lost{false};
  Helper* next = nullptr;
};

constinit std::atomic<Helper*> helpers{nullptr};

/// Lets one thread at a time start a helper. Unlike a mutex, it is free in the child of a fork.
class StartLock {
 public:
  StartLock() {
    const std::uint64_t ours = os::fork_generation() + 1;
    while (owner.exchange(ours) == ours) std::this_thread::sleep_for(1ms);
  }
  StartLock(const StartLock&) = delete;
  StartLock& operator=(const StartLock&) = delete;
  ~StartLock() { owner = 0; }

 private:
  static constinit inline std::atomic<std::uint64_t> owner{0};
};

/// A `credential_process` may need any of the host's variables, but is not to get our secret.
std::vector<std::string> helper_environment() {
  if (::getauxval(AT_SECURE) != 0) return {};
  std::vector<std::string> variables = os::all_variables();
  std::erase_if(variables, [](const std::string& variable) {
    return variable.starts_with("KERNKEEP_") || variable.starts_with("LD_PRELOAD=");
  });
  return variables;
}

std::string find_helper(const Settings& settings) {
  std::vector<std::string> places = os::program_directories();
  if (!settings.worker.empty()) places.push_back(os::parent_of(settings.worker));
  for (const std::string& place : places) {
    if (std::string path = place + "/kernkeep-remote"; ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  throw io_error("the program kernkeep-remote is not installed with the library");
}

os::Descriptor start_helper(const Settings& settings, std::string_view greeting) {
  const std::string path = find_helper(settings);
  try {
    os::Process process({path, "--serve"}, helper_environment());
    std::string message;
    put_text(message, greeting);
    for (std::string_view rest = message; !rest.empty();) {
      if (process.send(rest, 1s) == os::Process::Progress::ended) break;
    }
    if (os::Descriptor socket = process.detach()) return socket;
    throw io_error("{} {}", path, process.describe_end());
  } catch (const std::system_error& error) {
    throw io_error("{} cannot be run: {}", path, error.what());
  }
}

Helper* latest_helper(std::string_view purpose) noexcept {
  Helper* helper = os::acquire(helpers);
  while (helper && helper->purpose != purpose) helper = helper->next;
  return helper;
}

Helper& helper_for(const Settings& settings, const std::string& directory) {
  const std::string greeting =
      pack({remote_protocol, settings.remote, settings.signing_key, settings.trusted_keys,
            std::to_string(settings.remote_timeout_seconds), directory});
  std::string purpose = greeting;
  for (const std::string& variable : helper_environment()) {
    if (variable.starts_with("AWS_")) put_text(purpose, variable);
  }
  if (Helper* const known = latest_helper(purpose); known && known->is_usable()) return *known;

  const StartLock lock;
  Helper* const known = latest_helper(purpose);
  if (known && known->is_usable()) return *known;
  int starts = 0;
  for (const Helper* each = known; each; each = each->next) {
    if (each->purpose == purpose && os::Clock::now() - each->started < restart_period) ++starts;
  }
  if (starts >= most_starts) throw Error(ErrorCode::io, known->failure);

  auto fresh = std::make_unique<Helper>();
  fresh->purpose = std::move(purpose);
  try {
    fresh->socket = start_helper(settings, greeting).release();
    fresh->inode = inode_of(fresh->socket);
  } catch (const Error& error) {
    fresh->failure = error.summary();
  }
  Helper& helper = *fresh.release();
  helper.next = os::acquire(helpers);
  os::publish(helpers, helper.next, &helper);
  if (helper.socket < 0) throw Error(ErrorCode::io, helper.failure);
  return helper;
}

}  // namespace

HelperConnection connect_to_helper(const Settings& settings, const std::string& directory) {
  try {
    auto [ours, theirs] = os::socket_pair();
    for (;;) {
      Helper& helper = helper_for(settings, directory);
      if (send_descriptor(helper.socket, theirs)) return {std::move(ours), &helper.is_lost};
      if (errno != EPIPE && errno != ECONNRESET) {
        throw std::system_error(errno, std::generic_category(), "sendmsg");
      }
      helper.is_lost = true;
    }
  } catch (const std::system_error& error) {
    throw io_error("kernkeep-remote cannot be reached: {}", error.what());
  }
}

}  // namespace kernkeep::inline v1::store
