#include "jit/added_compiler.hpp"

#include <memory>

#include "cachekey/spelling.hpp"
#include "os/call.hpp"
#include "os/file.hpp"
#include "os/programs.hpp"
#include "os/publication.hpp"

namespace kernkeep::inline v1::jit {

WorkerIdentities read_worker_identities(const std::vector<std::string>& directories) {
  for (const std::string& directory : directories) {
    std::vector<std::string> lines;  // As cmake/Stamp.cmake writes them.
    os::best_effort([&] {
      if (const auto file = os::File::open(directory + "/kernkeep-jit.txt"))
        lines = pieces_of(file->read(0, 1000), '\n');
    });
    // Another release's worker has other headers for the reductions that this one generates.
    if (lines.size() == 3 && lines[0] == KERNKEEP_VERSION) return {lines[1], lines[2]};
  }
  return {};
}

const WorkerIdentities& added_compiler() {
  // Never destroyed, since other threads may still be here at exit.
  static constinit std::atomic<WorkerIdentities*> instance{nullptr};
  return os::made_once(instance, [] {
    return std::make_unique<WorkerIdentities>(read_worker_identities(os::program_directories()));
  });
}

}  // namespace kernkeep::inline v1::jit
