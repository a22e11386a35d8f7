// The toolchain's identities in a build with KERNKEEP_JIT off, which has no stamp. They are those
// of a worker that was installed beside it afterwards, as the Python distribution `kernkeep` does.
// They are read from a file beside that worker, so that a hit still starts no process.

#include <memory>

#include "cachekey/spelling.hpp"
#include "jit/toolchain.hpp"
#include "os/call.hpp"
#include "os/file.hpp"
#include "os/programs.hpp"
#include "os/publication.hpp"

namespace kernkeep::inline v1::jit {
namespace {

struct Identities {
  std::string compiler = "none";
  std::string toolchain = "none";
};

Identities read_identities() {
  for (const std::string& directory : os::program_directories()) {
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

/// Never destroyed, since other threads may still be here at exit.
const Identities& identities() {
  static constinit std::atomic<Identities*> instance{nullptr};
  if (const Identities* const known = os::acquire(instance)) return *known;
  auto fresh = std::make_unique<Identities>(read_identities());
  if (os::publish<Identities>(instance, nullptr, fresh.get())) return *fresh.release();
  return *os::acquire(instance);
}

}  // namespace

std::string_view compiler_identity() noexcept { return identities().compiler; }

std::string_view toolchain_identity() noexcept { return identities().toolchain; }

}  // namespace kernkeep::inline v1::jit
