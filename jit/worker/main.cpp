// kernkeep-jit: Clang and LLD, with the system's headers and libraries inside.
//
// With --serve it turns recipes into shared objects for the runtime that started it. Its standard
// input is then a socket, over which it answers requests until the runtime hangs up. With --cc or
// --c++ it is a plain compiler, which kernkeep-cc wraps.

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <exception>

#include "jit/protocol.hpp"
#include "jit/toolchain.hpp"
#include "jit/worker/cc/cc.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/job.hpp"
#include "jit/worker/streams.hpp"

// The linker's names for the ends of this program's constants and code.
extern "C" char __executable_start[], etext[];  // NOLINT

namespace kernkeep::inline v1::worker {
namespace {

/// Has Linux read this program from disk into huge pages, where it saves a tenth of each short
/// compile for as long as it stays cached. It runs before LLVM's constructors touch most of them.
[[gnu::constructor(101)]] void ask_for_huge_pages() {
  ::madvise(__executable_start, static_cast<std::size_t>(etext - __executable_start),
            MADV_HUGEPAGE);
}

constexpr int socket = STDIN_FILENO;

std::string toolchain(std::string_view stamp = jit::toolchain_identity()) {
  return std::string(stamp) + (llvm_is_as_built() ? "" : "-on-another-llvm");
}

int print(const std::string& line) { return write_all(STDOUT_FILENO, line + '\n') ? 0 : 1; }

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

int compile(std::string_view mode, const cc::Words& words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  if (has("--version")) {
    // Devito leaves out -fopenmp unless this starts with "gcc".
    return print(fmt::format("gcc-compatible kernkeep{} " KERNKEEP_VERSION " ({})", mode.substr(1),
                             toolchain(jit::compiler_identity())));
  }
  // Tools choose their options by this. It is the release of GCC whose command line is followed.
  if (has("-dumpversion") || has("-dumpfullversion")) return print("12.0.0");
  if (has("-print-search-dirs")) return print(cc::search_directories());
  return cc::run_driver(mode == "--c++" ? Language::cxx : Language::c, words);
}

int run(std::string_view mode, const cc::Words& words) {
  // The heap only grows, so grow it in few steps.
  ::mallopt(M_TOP_PAD, 8 << 20);  // NOLINT(concurrency-mt-unsafe): the worker has one thread.
  if (mode == "--serve") return serve();
  if (mode == "--toolchain") return print(toolchain());
  if (mode == "--cc" || mode == "--c++") return compile(mode, words);
  if (mode == "-cc1" || mode == "-cc1as" || mode == cc::linker_mode)
    return cc::run_job(mode, words);
  write_all(STDERR_FILENO,
            "kernkeep-jit is the compiler that the kernkeep library starts for itself.\n"
            "usage: kernkeep-jit --toolchain      print the toolchain's identity\n"
            "       kernkeep-jit --cc ARGUMENTS   run as clang does, with no cache\n"
            "       kernkeep-jit --c++ ARGUMENTS  run as clang++ does\n");
  return 2;
}

}  // namespace
}  // namespace kernkeep::inline v1::worker

int main(int argc, char** argv) {
  int status = EXIT_FAILURE;
  try {
    status =
        kernkeep::worker::run(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc});
  } catch (const std::exception& error) {
    kernkeep::worker::write_all(STDERR_FILENO,
                                std::string("kernkeep-jit: error: ") + error.what() + '\n');
  }
  // Running LLVM's destructors would only delay whoever waits for this process.
  ::_exit(status);
}
