#pragma once

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <deque>
#include <exception>
#include <functional>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

// Real processes for tests and benchmarks.
namespace kernkeep::test {

/// A forked process, which is killed with this object if it has not been waited for.
class Child {
 public:
  /// The exit status is what `body` returns, or 1 if it throws.
  explicit Child(const std::function<int()>& body) {
    std::fflush(nullptr);
    pid_ = ::fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (pid_ > 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    int status = 1;
    try {
      status = body();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "a child process threw: %s\n", error.what());
    }
    std::fflush(nullptr);
    ::_exit(status);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ <= 0) return;
    signal(SIGKILL);
    wait();
  }

  pid_t pid() const { return pid_; }
  void signal(int number) const {
    if (pid_ > 0) ::kill(pid_, number);
  }

  /// The exit status, or minus the signal that ended it.
  int wait() {
    if (pid_ > 0) ::waitpid(std::exchange(pid_, 0), &status_, 0);
    return WIFEXITED(status_) ? WEXITSTATUS(status_) : -WTERMSIG(status_);
  }

 private:
  pid_t pid_;
  int status_ = 0;
};

/// An atomic value that forked processes share. It starts at zero.
template <class T = int>
class Shared {
 public:
  Shared() {
    void* page =
        ::mmap(nullptr, sizeof *value_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    value_ = new (page) std::atomic<T>{};
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { ::munmap(value_, sizeof *value_); }

  std::atomic<T>& operator*() const { return *value_; }
  std::atomic<T>* operator->() const { return value_; }

  /// Sleeps until the value is at least `least`.
  void await(T least) const {
    while (*value_ < least) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

 private:
  std::atomic<T>* value_;
};

/// Runs `body(rank)` in `count` processes that start together. Returns how many did not return 0.
inline int run_ranks(int count, const std::function<int(int rank)>& body) {
  const Shared<> ready;
  std::deque<Child> ranks;
  for (int rank = 0; rank < count; ++rank) {
    ranks.emplace_back([&] {
      ++*ready;
      ready.await(count);
      return body(rank);
    });
  }
  int failures = 0;
  for (Child& rank : ranks) failures += rank.wait() == 0 ? 0 : 1;
  return failures;
}

}  // namespace kernkeep::test
