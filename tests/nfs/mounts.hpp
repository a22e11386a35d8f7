#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "os/directory.hpp"
#include "os/host.hpp"

// The NFS clients that tests and benchmarks run on: the lab's, or a site's own.
namespace kernkeep::test {

/// The export as the lab's server sees it. Empty at a site, whose server we must leave alone.
inline std::string lab_export() { return os::variable("KERNKEEP_NFS_EXPORT"); }

/// A fresh directory on the export, as each of `KERNKEEP_NFS_MOUNTS` sees it.
class Mounts {
 public:
  /// Has no clients if the variable is not set.
  Mounts() : name_("/kernkeep-test-" + std::to_string(os::random_bits())) {
    std::istringstream list(os::variable("KERNKEEP_NFS_MOUNTS"));
    for (std::string mount; std::getline(list, mount, ':');) {
      if (!mount.empty()) mounts_.push_back(std::filesystem::canonical(mount));
    }
    if (!mounts_.empty()) os::make_directory(directory(0), 0755);
    for (const std::string& mount : mounts_) os::list_directory(mount);
  }
  Mounts(const Mounts&) = delete;
  Mounts& operator=(const Mounts&) = delete;
  ~Mounts() {
    std::error_code ignored;
    if (!mounts_.empty()) std::filesystem::remove_all(on_server(), ignored);
  }

  int count() const { return static_cast<int>(mounts_.size()); }
  /// Numbers beyond `count()` wrap around.
  std::string directory(int client) const { return mount(client) + name_; }
  /// The quickest way to the directory.
  std::string on_server() const {
    return lab_export().empty() ? directory(0) : lab_export() + name_;
  }

  struct Traffic {
    std::uint64_t operations = 0;
    /// What programs have got from `read`. Mapped bytes are not among them.
    std::uint64_t bytes_read = 0;
  };

  /// The kernel's counts for one client, since it was mounted.
  Traffic traffic(int client) const {
    std::ifstream statistics("/proc/self/mountstats");
    Traffic traffic;
    bool is_ours = false;
    for (std::string line; std::getline(statistics, line);) {
      std::istringstream words(line);
      std::string label;
      std::uint64_t number = 0;
      words >> label;
      if (label == "device") {
        std::string point;
        words >> point >> point >> point >> point;  // <device> mounted on <point>
        is_ours = (mount(client) + '/').starts_with(point + '/');
      } else if (is_ours && words >> number) {
        if (label == "bytes:") traffic.bytes_read = number;
        if (label[0] >= 'A' && label[0] <= 'Z') traffic.operations += number;
      }
    }
    return traffic;
  }

 private:
  const std::string& mount(int client) const { return mounts_.at(client % count()); }

  std::string name_;
  std::vector<std::string> mounts_;
};

/// Runs one of the lab's commands.
inline void lab(const std::string& command) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe, bugprone-command-processor)
  if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
}

/// Mounts a client of the lab anew, with cold caches and these options beside those of the run.
inline void remount(int client, const std::string& options = "hard") {
  const std::string more = os::variable("KERNKEEP_NFS_OPTIONS");
  lab("nfs-remount " + std::to_string(client) + ' ' + options + (more.empty() ? "" : ',' + more));
}

}  // namespace kernkeep::test
