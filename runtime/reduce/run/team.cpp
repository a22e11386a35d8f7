#include "reduce/run/team.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "kernkeep/error.hpp"
#include "os/fork.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// Less than this takes a thread about as long as it takes to wake.
constexpr Index work_for_a_thread = Index{1} << 17;

int available_threads(const Execution& execution, int wanted) {
  if (execution.scheduler) {
    return wanted > 0 ? wanted : static_cast<int>(std::thread::hardware_concurrency());
  }
  // A child inherits oneTBB's locks, in any state, but none of its threads.
  if (os::fork_generation() != 0) return 1;
  const int arena = tbb::this_task_arena::max_concurrency();
  return wanted > 0 ? std::min(wanted, arena) : arena;
}

}  // namespace

Team::Team(const Execution& execution, int default_threads, Index work) : execution_(execution) {
  const int wanted = execution.threads > 0 ? execution.threads : default_threads;
  const Index worthwhile = work / work_for_a_thread;
  if (wanted == 1 || worthwhile < 2) return;
  size_ = static_cast<int>(std::clamp<Index>(available_threads(execution, wanted), 1, worthwhile));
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
    try {
      Worker worker;
      for (Index i = next++; i < count; i = next++) task(i, worker);
      reports[number].first_refused = worker.first_refused;
    } catch (...) {
      reports[number].failure = std::current_exception();
    }
  };
  if (execution_.scheduler) {
    execution_.scheduler(reports.size(), member);
  } else {
    // Isolated, so that the caller does not run one of the host's own tasks while it waits.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, reports.size(), member); });
  }

  for (const Report& report : reports) {
    if (report.failure) std::rethrow_exception(report.failure);
    leader_.first_refused = std::min(leader_.first_refused, report.first_refused);
  }
  if (next < count) throw Error(ErrorCode::invalid_argument, "the scheduler ran no task");
}

}  // namespace kernkeep::inline v1::engine
