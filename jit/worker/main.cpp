// kernkeep-jit: turns recipes into shared objects for the runtime that started it. Its standard
// input is a socket, over which it answers requests until the runtime hangs up.

#include <malloc.h>
#include <sys/syscall.h>

#include <exception>

#include "jit/protocol.hpp"
#include "jit/toolchain.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/job.hpp"
#include "jit/worker/streams.hpp"

namespace kernkeep::inline v1::worker {
namespace {

constexpr int socket = STDIN_FILENO;

std::string toolchain() {
  return std::string(jit::toolchain_identity()) + (llvm_is_as_built() ? "" : "-on-another-llvm");
}

std::optional<std::string> receive() {
  std::string message;
  while (const auto missing = jit::missing_bytes(message)) {
    if (!read_some(socket, message, missing)) return std::nullopt;
  }
  return message;
}

bool reply(const Outcome& outcome) {
  return write_all(socket, encode(jit::Reply{toolchain(), outcome.succeeded, outcome.content,
                                             outcome.warnings}));
}

int serve() {
  die_with_parent();
  // Whatever else the host left open is none of our business, and a pipe held here would stall it.
#ifdef SYS_close_range
  ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
  // The heap only grows, so grow it in few steps.
  ::mallopt(M_TOP_PAD, 8 << 20);  // NOLINT(concurrency-mt-unsafe): the worker has one thread.
  try {
    // LLD would remove a file that has its output's name, "-", from the host's directory.
    if (::chdir("/") != 0) return EXIT_FAILURE;
    while (const auto message = receive()) {
      const auto outcome = run_job(jit::decode_request(*message), socket);
      if (!outcome || !reply(*outcome)) break;
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    reply({false, error.what()});
    return EXIT_FAILURE;
  }
}

int run(std::string_view mode) {
  if (mode == "--serve") return serve();
  if (mode == "--toolchain") return write_all(STDOUT_FILENO, toolchain() + '\n') ? 0 : 1;
  write_all(STDERR_FILENO,
            "kernkeep-jit is the compiler that the kernkeep library starts for itself.\n"
            "usage: kernkeep-jit --toolchain    print the toolchain's identity\n");
  return 2;
}

}  // namespace
}  // namespace kernkeep::inline v1::worker

int main(int argc, char** argv) {
  // Running LLVM's destructors would only delay the runtime, which waits for this process.
  ::_exit(kernkeep::worker::run(argc == 2 ? argv[1] : ""));
}
