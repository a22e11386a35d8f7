#include "jit/worker/job.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <new>
#include <system_error>

#include "jit/toolchain.hpp"
#include "jit/worker/build.hpp"
#include "jit/worker/includes.hpp"
#include "jit/worker/streams.hpp"

namespace kernkeep::inline v1::worker {
namespace {

constexpr std::size_t longest_diagnostics = std::size_t{32} << 10;
/// LLVM's words when an allocation fails, which we use too.
constexpr std::string_view out_of_memory = "LLVM ERROR: out of memory";

void set_limit(decltype(RLIMIT_CPU) resource, rlim_t value) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  ::setrlimit(resource, &limit);
}

bool answer(const jit::Request& request) {
  const Identity kernel = decode_identity(request.identity).value();
  if (request.include_directories.empty()) return build(kernel);
  jit::IncludeRecord record = follow_includes(kernel.recipe, request.include_directories);
  record.compiler = jit::compiler_identity();
  return write_all(STDOUT_FILENO, record.encode());
}

[[noreturn]] void run_child(const jit::Request& request, int output, int errors) {
  die_with_parent();
  ::dup2(output, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  ::close(STDIN_FILENO);
  set_limit(RLIMIT_CORE, 0);
  set_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  set_limit(RLIMIT_CPU, request.limits.seconds);
  set_limit(RLIMIT_DATA, request.limits.bytes);
  std::set_new_handler([] {
    write_all(STDERR_FILENO, out_of_memory);
    ::_exit(EXIT_FAILURE);
  });
  try {
    if (answer(request)) ::_exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, error.what());
  }
  ::_exit(EXIT_FAILURE);
}

std::string explain_failure(int status, const std::string& diagnostics, jit::Limits limits) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) {
    return "the compile passed its time limit of " + std::to_string(limits.seconds) + " s";
  }
  if (diagnostics.find(out_of_memory) != std::string::npos) {
    return "the compile passed its memory limit of " + std::to_string(limits.bytes >> 20) + " MiB";
  }
  if (!WIFSIGNALED(status)) return diagnostics;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the worker has one thread.
  return diagnostics + "the compiler crashed: " + ::strsignal(WTERMSIG(status));
}

/// Reads both pipes to their ends. False if the peer of `socket` hangs up first.
bool collect(int socket, int output, int errors, std::string& object, std::string& diagnostics) {
  std::array<pollfd, 3> watched{{{output, POLLIN}, {errors, POLLIN}, {socket, POLLRDHUP}}};
  while (watched[0].fd >= 0 || watched[1].fd >= 0) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (watched[2].revents != 0) return false;
    if (watched[0].revents != 0 && !read_some(output, object)) watched[0].fd = -1;
    if (watched[1].revents != 0 && !read_some(errors, diagnostics)) watched[1].fd = -1;
    // Keep the start, which names the first error, and the end, which says how it all ended.
    if (diagnostics.size() > longest_diagnostics) {
      const std::size_t half = longest_diagnostics / 2;
      diagnostics.replace(half, diagnostics.size() - 2 * half, "\n[...]\n");
    }
  }
  return true;
}

}  // namespace

void die_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::optional<Outcome> run_job(const jit::Request& request, int socket) {
  std::array<int, 2> output{};
  std::array<int, 2> errors{};
  const bool piped = ::pipe(output.data()) == 0 && ::pipe(errors.data()) == 0;
  const pid_t child = piped ? ::fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a compile");
  if (child == 0) run_child(request, output[1], errors[1]);
  ::close(output[1]);
  ::close(errors[1]);

  std::string object;
  std::string diagnostics;
  const bool wanted = collect(socket, output[0], errors[0], object, diagnostics);
  if (!wanted) ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  ::close(output[0]);
  ::close(errors[0]);
  if (!wanted) return std::nullopt;
  if (status == 0) return Outcome{true, std::move(object), std::move(diagnostics)};
  return Outcome{false, explain_failure(status, diagnostics, request.limits)};
}

}  // namespace kernkeep::inline v1::worker
