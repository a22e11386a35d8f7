// A step of the build: the worker's compiler, without the reduction templates. It writes the
// prelude of reducers, precompiled for each Target, into the current directory.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "cachekey/targets.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"

namespace kernkeep::inline v1::worker {

std::span<const EmbeddedFile> prelude_files() { return {}; }
std::span<const EmbeddedFile> kernel_files() { return {}; }

namespace {

bool write_preludes() {
  for (const Target target : all_targets) {
    if (!has_system(target)) continue;
    const pid_t child = ::fork();
    if (child < 0) return false;
    if (child == 0)
      ::_exit(precompile_header(prelude_arguments(target)) ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  bool succeeded = true;
  for (int status = 0; ::wait(&status) > 0;) succeeded = succeeded && status == 0;
  return succeeded;
}

}  // namespace
}  // namespace kernkeep::inline v1::worker

int main() { return kernkeep::worker::write_preludes() ? EXIT_SUCCESS : EXIT_FAILURE; }
