#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/target.hpp"

namespace kernkeep::inline v1 {

/// How a Runtime or a Store behaves. A default-constructed value reads no variable and has no
/// cache directory; most programs start from `from_environment()`. A relative path is taken from
/// the working directory at the moment when the Runtime or Store is made.
struct Settings {
  /// The writable cache, or empty for none. `KERNKEEP_CACHE_DIR`
  std::string cache_dir{};
  /// Read-only caches, searched first and trusted as given. `KERNKEEP_PATH`
  std::vector<std::string> path{};
  /// Share the cache with the directory's group. `KERNKEEP_SHARED`
  bool shared = false;
  /// Bounds of the cache directory; 0 is no bound. `KERNKEEP_MAX_SIZE`, `KERNKEEP_MAX_FILES`
  std::uint64_t max_size = std::uint64_t{5} << 30;
  std::uint64_t max_files = 50000;
  /// Make a miss an error. `KERNKEEP_NO_COMPILE`
  bool no_compile = false;
  /// A level to use in place of the host's highest. `KERNKEEP_TARGET`
  std::optional<Target> target{};
  /// The most threads, or compilers, that a call uses; 0 is no limit. `KERNKEEP_THREADS`
  int threads = 0;
  /// A file, or "stderr", that receives one JSON object for each event. `KERNKEEP_LOG`
  std::string log{};
  /// Give kernels debug information, and leave their files for gdb and perf. `KERNKEEP_DEBUG`
  bool debug = false;
  /// The processor time and the bytes of memory that one compile may use; 0 is no limit.
  /// `KERNKEEP_MAX_COMPILE_SECONDS`, `KERNKEEP_MAX_COMPILE_MEMORY`
  std::uint64_t max_compile_seconds = 300;
  std::uint64_t max_compile_memory = std::uint64_t{4} << 30;
  /// How long to wait for another's living compile before doing the same; 0 is no limit.
  /// `KERNKEEP_MAX_WAIT_SECONDS`
  std::uint64_t max_wait_seconds = 3600;
  /// The kernkeep-jit program, or empty for the one installed with the library. `KERNKEEP_WORKER`
  std::string worker{};
  /// Object stores behind the cache directory, separated by commas. They are searched in order, and
  /// only the first is written. `KERNKEEP_REMOTE`
  std::string remote{};
  /// The key that signs what is written there: its file, or its text. `KERNKEEP_SIGNING_KEY`
  std::string signing_key{};
  /// The keys whose entries are used: files or texts, separated by commas. `KERNKEEP_TRUSTED_KEYS`
  std::string trusted_keys{};
  /// How long a remote may be silent before it counts as down. `KERNKEEP_REMOTE_TIMEOUT_SECONDS`
  std::uint64_t remote_timeout_seconds = 3;
  /// Polled by a thread that waits for a compile. Returning true ends that thread's wait with
  /// ErrorCode::interrupted.
  std::function<bool()> interrupted{};

  /// Reads the `KERNKEEP_*` variables; a setuid program ignores them. Throws Error for a bad value.
  KERNKEEP_API static Settings from_environment();
};

}  // namespace kernkeep::inline v1
