#pragma once

#include <string>
#include <vector>

// A build with KERNKEEP_JIT off has no stamp. Its identities are those of a worker that is
// installed beside it afterwards, as by the Python distribution `kernkeep`. They are read from a
// file beside that worker, so that a hit still starts no process.
namespace kernkeep::inline v1::jit {

/// What toolchain.hpp gives.
struct WorkerIdentities {
  std::string compiler = "none";
  std::string toolchain = "none";
};

/// Those of the first worker of this release in `directories`.
WorkerIdentities read_worker_identities(const std::vector<std::string>& directories);

/// The same for kernkeep's own directories, read once. Thread-safe.
const WorkerIdentities& added_compiler();

}  // namespace kernkeep::inline v1::jit
