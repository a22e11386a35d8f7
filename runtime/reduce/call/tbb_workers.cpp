#include "reduce/call/tbb_workers.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "os/clock.hpp"
#include "os/cpus.hpp"
#include "os/shared_object.hpp"
#include "os/signals.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using namespace std::chrono_literals;

/// Holds each worker until all have come.
struct RollCall {
  void accept() {
    for (--absent; absent > 0 && os::Clock::now() < end;) std::this_thread::yield();
  }

  std::atomic<std::size_t> absent;
  os::Clock::time_point end = os::Clock::now() + 100ms;
};

/// Our share of oneTBB's workers. An arena wakes all of its workers for any task, and cannot grow,
/// so each rise in demand adds an arena for the difference.
class Arenas {
 public:
  Arenas() { os::stay_loaded(); }

  /// Has up to `count` workers call `invitation->accept()`.
  void invite(std::size_t count, const auto& invitation) {
    // A new worker inherits the signal mask, and must take no signal that is meant for the host.
    const os::BlockedSignals for_new_workers;
    os::unblock_faults();
    const std::scoped_lock lock(mutex_);
    if (count > workers_ && os::Clock::now() >= next_try_) grow(count);
    std::erase_if(queued_, [](const std::weak_ptr<void>& other) { return other.expired(); });
    if (queued_.size() < most_queued) share_out(count, invitation);
  }

 private:
  /// Calls pile up while the host keeps every worker busy.
  static constexpr std::size_t most_queued = 1024;

  void share_out(std::size_t count, const auto& work) {
    queued_.emplace_back(work);
    const auto task = [work] { work->accept(); };
    for (tbb::task_arena& arena : arenas_) {
      for (int i = 0; i < arena.max_concurrency() && count > 0; ++i, --count) arena.enqueue(task);
    }
  }

  /// oneTBB ends the process if the system refuses it a thread, so we find out first.
  void grow(std::size_t wanted) {
    std::size_t possible = workers_ + os::room_for_threads(wanted - workers_);
    if (possible < wanted) {
      possible /= 2;  // At the limit, neither the host nor our compiler could start anything.
      next_try_ = os::Clock::now() + 1s;
    }
    if (possible <= workers_) return;
    arenas_.emplace_back(static_cast<int>(possible - workers_), 0);
    workers_ = possible;

    // Workers that wait for each other must all be started now, while there is room for them.
    const auto roll_call = std::make_shared<RollCall>();
    roll_call->absent = workers_;
    share_out(workers_, roll_call);
  }

  std::mutex mutex_;
  std::list<tbb::task_arena> arenas_;
  /// What tasks still hold. A leak checker cannot see into oneTBB's memory, but finds it here.
  std::vector<std::weak_ptr<void>> queued_;
  std::size_t workers_ = 0;
  os::Clock::time_point next_try_;
};

/// What a caller shares with the workers, which may come long after it has left. The caller does
/// not enter an arena itself, since it would have to wait whenever others had filled that.
struct Invitation {
  explicit Invitation(const std::function<void(std::size_t)>& work) : member(&work) {}

  void accept() {
    const std::shared_lock at_work(gate);
    if (member) (*member)(next++);
  }

  void close() {
    std::unique_lock lock(gate, std::try_to_lock);
    // Being woken takes as long as a small parallel reduction, so it polls first.
    for (const auto end = os::Clock::now() + 200us;
         !lock && os::Clock::now() < end && !lock.try_lock();) {
      std::this_thread::yield();
    }
    if (!lock) lock.lock();
    member = nullptr;
  }

  std::shared_mutex gate;
  const std::function<void(std::size_t)>* member;
  std::atomic<std::size_t> next{1};
};

}  // namespace

void run_with_tbb_workers(std::size_t count, const std::function<void(std::size_t)>& member) {
  // Never destroyed, since the host's other threads may still be reducing at exit.
  static Arenas& arenas = *new Arenas;
  const auto invitation = std::make_shared<Invitation>(member);
  try {
    arenas.invite(count - 1, invitation);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): this thread does the work.
  }
  member(0);
  invitation->close();
}

}  // namespace kernkeep::inline v1::engine
