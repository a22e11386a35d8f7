#include "reduce/call/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "os/clock.hpp"
#include "os/cpus.hpp"
#include "os/shared_object.hpp"
#include "os/signals.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using Lock = std::unique_lock<std::mutex>;

/// Waking a thread takes as long as a small parallel reduction, so one polls this long first.
constexpr std::chrono::microseconds patience{200};

/// Returns, with `lock` held, once `ready()` is true. That is also called without the lock.
void await(Lock& lock, std::condition_variable& changed, const auto& ready) {
  if (ready()) return;
  lock.unlock();
  for (const auto end = os::Clock::now() + patience; os::Clock::now() < end;) {
    if (ready() && lock.try_lock()) {
      if (ready()) return;
      lock.unlock();
    }
    std::this_thread::yield();
  }
  lock.lock();
  changed.wait(lock, ready);
}

class ThreadPool {
 public:
  ThreadPool() { os::stay_loaded(); }

  void run(std::size_t count, const std::function<void(std::size_t)>& member) {
    Job job{member, count};
    Lock lock(mutex_);
    grow(lock, count - 1);
    open_.push_back(&job);
    any_open_ = true;
    posted_.notify_one();
    lock.unlock();

    member(0);

    lock.lock();
    close(job);
    await(lock, finished_, [&] { return job.helpers == 0; });
  }

 private:
  struct Job {
    const std::function<void(std::size_t)>& member;
    std::size_t count;
    std::size_t next_member = 1;
    std::atomic<int> helpers{0};
  };

  void close(Job& job) {
    std::erase(open_, &job);
    any_open_ = !open_.empty();
  }

  void grow(Lock& lock, std::size_t wanted) {
    try {
      while (threads_.size() < std::min<std::size_t>(wanted, most_threads_)) {
        const os::BlockedSignals for_the_host;
        threads_.emplace_back([this, number = threads_.size()] { serve(number); });
      }
    } catch (const std::system_error&) {
      give_back_half(lock);
    }
  }

  /// At the system's limit, neither the host nor our compiler could start anything.
  void give_back_half(Lock& lock) {
    std::vector<std::thread> surplus(threads_.size() - threads_.size() / 2);
    for (std::thread& thread : surplus) {
      thread = std::move(threads_.back());
      threads_.pop_back();
    }
    most_threads_ = threads_.size();
    posted_.notify_all();
    lock.unlock();
    for (std::thread& thread : surplus) thread.join();
    lock.lock();
  }

  void serve(std::size_t number) {
    ::pthread_setname_np(::pthread_self(), "kernkeep");
    os::unblock_faults();
    os::use_allowed_cpus();
    Lock lock(mutex_);
    for (;;) {
      await(lock, posted_, [&] { return any_open_ || number >= most_threads_; });
      if (number >= most_threads_) return;
      Job& job = *open_.front();
      const std::size_t member = job.next_member++;
      if (job.next_member == job.count) close(job);
      ++job.helpers;
      // Each thread wakes two more, so that many are at work soon and the caller wakes only one.
      for (int i = 0; i < 2 && any_open_; ++i) posted_.notify_one();
      lock.unlock();
      job.member(member);
      lock.lock();
      if (--job.helpers == 0) finished_.notify_all();
    }
  }

  // Everything is written under the mutex. The atomics are also polled without it.
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::vector<Job*> open_;  ///< Those that have room for another thread.
  std::atomic<bool> any_open_{false};
  std::vector<std::thread> threads_;
  std::atomic<std::size_t> most_threads_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace

void run_on_pool(std::size_t count, const std::function<void(std::size_t)>& member) {
  // Never destroyed, since the host's other threads may still be reducing at exit.
  static ThreadPool& pool = *new ThreadPool;
  pool.run(count, member);
}

}  // namespace kernkeep::inline v1::engine
