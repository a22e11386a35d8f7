#include "jit/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <vector>

#include "cachekey/spelling.hpp"
#include "jit/options.hpp"
#include "jit/protocol.hpp"
#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/log.hpp"

namespace kernkeep::inline v1::jit {
namespace {

using namespace std::chrono_literals;

/// How often a wait asks `Settings::interrupted`.
constexpr auto patience = 50ms;

Limits limits_of(const Settings& settings) {
  // Far beyond any compile, and far from overflow.
  const auto or_endless = [](std::uint64_t limit, std::uint64_t endless) {
    return limit == 0 ? endless : std::min(limit, endless);
  };
  return {or_endless(settings.max_compile_seconds, std::uint64_t{1} << 24),
          or_endless(settings.max_compile_memory, std::uint64_t{1} << 60)};
}

/// The worker limits processor time. This is for one that is stopped or stuck, so it leaves room
/// for a crowded machine and for a first start from a slow file system.
std::chrono::seconds longest_silence(const Settings& settings) {
  return 60s + 10 * std::chrono::seconds(limits_of(settings).seconds);
}

std::vector<std::string> worker_environment() {
  // A heap on huge pages saves a third of a short compile's page faults.
  std::vector<std::string> environment{"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
  for (const char* name : {"LD_LIBRARY_PATH", "TMPDIR"}) {
    const std::string value = os::variable(name);
    if (!value.empty()) environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

}  // namespace

void show_warnings(const Recipe& recipe, const Object& object) {
  if (wants_warnings(recipe)) {
    for (const std::string& line : pieces_of(object.warnings, '\n')) os::notify(line);
  }
  if (object.warnings.find("[-Wsource-uses-openmp]") != std::string::npos) {
    os::notify(fmt::format(
        "warning: the kernel {} has an OpenMP pragma, which is ignored without the option -fopenmp",
        quote(recipe.name)));
  }
}

Object Compiler::compile(std::string_view name, std::string_view identity) {
  const std::string summary = "cannot compile the kernel " + quote(name);
  std::string message;
  try {
    if (!worker_) start_worker();
    message = exchange(encode(Request{limits_of(*settings_), identity}));
  } catch (const Error& error) {
    worker_.reset();
    std::vector<std::string> causes = error.causes();
    causes.insert(causes.begin(), error.summary());
    throw Error(error.code(), summary, causes);
  }
  const Reply reply = decode_reply(message);
  if (!reply.succeeded)
    throw Error(ErrorCode::compile_failed, summary, pieces_of(reply.content, '\n'));
  return {std::string(reply.content), std::string(reply.toolchain), std::string(reply.warnings)};
}

void Compiler::start_worker() {
  path_ = find_worker(*settings_);
  try {
    worker_.emplace(std::vector<std::string>{path_, "--serve"}, worker_environment());
  } catch (const std::system_error& failure) {
    throw Error(ErrorCode::compile_failed,
                fmt::format("the compiler {} did not start: {}", path_, failure.what()));
  }
}

std::string Compiler::exchange(std::string_view request) {
  const auto failure = [&](std::string_view what) {
    return Error(ErrorCode::compile_failed, fmt::format("the compiler {} {}", path_, what));
  };
  const auto deadline = os::Clock::now() + longest_silence(*settings_);
  std::string reply;
  while (!request.empty() || missing_bytes(reply) != 0) {
    const auto progress =
        request.empty() ? worker_->receive(reply, patience) : worker_->send(request, patience);
    if (progress == os::Process::Progress::ended) throw failure(worker_->describe_end());
    if (reply.size() >= length_size && missing_bytes(reply) > largest_message) {
      throw failure("is not kernkeep-jit: it said " + quote(reply));
    }
    if (progress == os::Process::Progress::some) continue;
    if (os::Clock::now() > deadline) throw failure("does not answer");
    if (settings_->interrupted && settings_->interrupted()) {
      throw Error(ErrorCode::interrupted, "interrupted while waiting for the compiler");
    }
  }
  return reply;
}

}  // namespace kernkeep::inline v1::jit
