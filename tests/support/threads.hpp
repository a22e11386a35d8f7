#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

// Made of locks, which Helgrind understands, where std::latch is made of atomics.
namespace kernkeep::test {

/// A number that threads raise and wait for.
class Count {
 public:
  void add() {
    const std::scoped_lock lock(mutex_);
    ++value_;
    changed_.notify_all();
  }

  void await(int least) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return value_ >= least; });
  }

  int value() {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int value_ = 0;
};

/// Runs `body(i)` on `count` threads that start together.
inline void on_threads(int count, const std::function<void(int)>& body) {
  Count ready;
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      ready.add();
      ready.await(count);
      body(i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace kernkeep::test
