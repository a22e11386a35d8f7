#include "reduce/call/team.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "cachekey/remembered.hpp"
#include "os/cpus.hpp"
#include "os/floating_point.hpp"
#include "os/fork.hpp"
#include "reduce/call/tbb_workers.hpp"

namespace kernkeep::inline v1::engine {
namespace {

int available_threads(const Execution& execution, int wanted) {
  if (wanted <= 0) wanted = remembered<os::default_threads>();
  if (execution.scheduler) return wanted;
  // A child inherits the locks of oneTBB, in any state, but none of its threads.
  if (os::fork_generation() != 0) return 1;
  const std::size_t host_limit =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  // Outside any arena, this is the number of CPUs that the process may use.
  wanted = std::min(wanted, tbb::this_task_arena::max_concurrency());
  return static_cast<int>(std::min<std::size_t>(wanted, host_limit));
}

void run_members(const Execution& execution, std::size_t count,
                 const std::function<void(std::size_t)>& member) {
  const os::HostFloatingPoint for_its_threads;
  if (execution.scheduler) {
    execution.scheduler(count, member);
  } else {
    run_with_tbb_workers(count, member);
  }
}

}  // namespace

void Team::grow(const Runtime& runtime, Index worthwhile) {
  const int wanted = execution_.threads > 0 ? execution_.threads : runtime.settings().threads;
  if (wanted == 1) return;
  size_ = static_cast<int>(std::clamp<Index>(available_threads(execution_, wanted), 1, worthwhile));
}

void Team::in_parallel(Index count, const std::function<void(Index, Worker&)>& task) {
  struct Report {
    Index first_refused = none_refused;
    std::exception_ptr failure;
  };
  std::vector<Report> reports(std::min<Index>(size_, count));
  std::atomic<Index> next{0};

  // Each member takes tasks until none is left, so one that starts late or never costs nothing.
  const std::function<void(std::size_t)> member = [&](std::size_t number) noexcept {
    const os::DefaultFloatingPoint on_any_thread;
    try {
      // Not on the stack, where the calling thread already has the leader.
      const auto worker = std::make_unique_for_overwrite<Worker>();
      for (Index i = next++; i < count; i = next++) task(i, *worker);
      reports[number].first_refused = worker->first_refused;
    } catch (...) {
      reports[number].failure = std::current_exception();
    }
  };
  run_members(execution_, reports.size(), member);

  for (const Report& report : reports) {
    if (report.failure) std::rethrow_exception(report.failure);
    leader_.first_refused = std::min(leader_.first_refused, report.first_refused);
  }
  // A host's scheduler may run no member, as in a task group that was cancelled.
  for (Index i = next; i < count; ++i) task(i, leader_);
}

}  // namespace kernkeep::inline v1::engine
