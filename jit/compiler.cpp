#include "jit/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

/// The worker's heap grows in few steps and on huge pages, and hands out freed small blocks again
/// without merging them. That saves half the page faults of a short compile, and 6% of its time.
constexpr std::string_view heap_settings =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608:"
    "glibc.malloc.mmap_threshold=8388608:glibc.malloc.tcache_count=65535";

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
  std::vector<std::string> environment{std::string(heap_settings)};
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
  start(name, identity);
  return finish();
}

void Compiler::start(std::string_view name, std::string_view identity,
                     const std::vector<std::string>& include_directories) {
  name_ = name;
  deadline_ = os::Clock::now() + longest_silence(*settings_);
  reply_.clear();
  failure_.reset();
  attempt([&] {
    if (!worker_) start_worker();
    const std::string request =
        encode(Request{limits_of(*settings_), identity, include_directories});
    for (std::string_view rest = request; !rest.empty();) {
      const auto progress = worker_->send(rest, patience);
      check(progress);
      if (progress == os::Process::Progress::none) check_interrupt();
    }
  });
}

Object Compiler::finish() {
  wait_for_one(std::array{this});
  if (failure_) throw Error(*failure_);
  const Reply reply = decode_reply(reply_);
  if (!reply.succeeded)
    throw Error(ErrorCode::compile_failed, summary(), pieces_of(reply.content, '\n'));
  return {std::string(reply.content), std::string(reply.toolchain), std::string(reply.warnings)};
}

std::size_t Compiler::wait_for_one(std::span<Compiler* const> busy) {
  for (bool waited = false;; waited = true) {
    const auto over = std::ranges::find_if(busy, &Compiler::is_over);
    if (over != busy.end()) return static_cast<std::size_t>(over - busy.begin());
    Compiler& first = *busy.front();
    if (waited) first.attempt([&] { first.check_interrupt(); });
    if (first.failure_) return 0;

    std::vector<const os::Process*> workers;
    for (const Compiler* compiler : busy) workers.push_back(&*compiler->worker_);
    os::Process::wait_for_any(workers, patience);
  }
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

bool Compiler::is_over() {
  auto progress = os::Process::Progress::some;
  while (!failure_ && missing_bytes(reply_) != 0) {
    if (progress != os::Process::Progress::some) return false;
    attempt([&] { check(progress = worker_->receive(reply_, 0ms)); });
  }
  return true;
}

void Compiler::check(os::Process::Progress progress) {
  const auto failure = [&](std::string_view what) {
    return Error(ErrorCode::compile_failed, fmt::format("the compiler {} {}", path_, what));
  };
  if (progress == os::Process::Progress::ended) throw failure(worker_->describe_end());
  if (reply_.size() >= length_size && missing_bytes(reply_) > largest_message) {
    throw failure("is not kernkeep-jit: it said " + quote(reply_));
  }
  if (progress == os::Process::Progress::none && os::Clock::now() > deadline_) {
    throw failure("does not answer");
  }
}

void Compiler::check_interrupt() const {
  if (settings_->interrupted && settings_->interrupted()) {
    throw Error(ErrorCode::interrupted, "interrupted while waiting for the compiler");
  }
}

void Compiler::attempt(const std::function<void()>& steps) {
  try {
    steps();
  } catch (const Error& error) {
    worker_.reset();
    std::vector<std::string> causes = error.causes();
    causes.insert(causes.begin(), error.summary());
    failure_.emplace(error.code(), summary(), causes);
  }
}

std::string Compiler::summary() const { return "cannot compile the kernel " + quote(name_); }

}  // namespace kernkeep::inline v1::jit
