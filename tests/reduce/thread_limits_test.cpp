// How many threads a reduction starts. This program tells its libraries that it has 16 CPUs.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#include "reduce/checks.hpp"
#include "support/threads.hpp"

constexpr int pretended_cpus = 16;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" int sched_getaffinity(pid_t /*process*/, std::size_t size, cpu_set_t* mask) noexcept {
  std::memset(mask, 0, size);
  for (int cpu = 0; cpu < pretended_cpus; ++cpu) CPU_SET_S(cpu, size, mask);
  return 0;
}

extern "C" long __sysconf(int name) noexcept;  // NOLINT(readability-redundant-declaration)
extern "C" long sysconf(int name) noexcept {
  const bool of_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return of_cpus ? pretended_cpus : __sysconf(name);
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

// NOLINTBEGIN(concurrency-mt-unsafe): the environment is set before there are threads.
namespace kernkeep::test {
namespace {

/// Threads stay once started, and the child of a plain `fork` starts none.
void in_new_program(const std::function<void()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    ::unsetenv("OMP_NUM_THREADS");
    body();
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    ::_exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// The number of threads, once it is `expected` or has had a long time to become so. `nudge` is
/// called meanwhile.
std::ptrdiff_t settled_threads(
    std::ptrdiff_t expected, const std::function<void()>& nudge = [] {}) {
  for (int i = 0; i < 400 && threads_in_process() != expected; ++i) {
    nudge();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return threads_in_process();
}

void expect_large_sums(const Execution& execution = {}, const Runtime& runtime = shared_runtime()) {
  static const std::vector<double> ones(1 << 22, 1);
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(reduce(Op::sum, ones, {.execution = execution}, runtime).item<double>(), 1 << 22);
  }
}

TEST(ThreadCount, IsNoMoreThanTheSetting) {
  in_new_program([] {
    Settings settings = shared_settings();
    settings.threads = 2;
    const Runtime runtime(settings);
    expect_large_sums({}, runtime);
    EXPECT_EQ(threads_in_process(), 2);
    expect_large_sums({.threads = 5}, runtime);
    EXPECT_EQ(settled_threads(5), 5);
    expect_large_sums({.threads = 1000}, runtime);
    EXPECT_EQ(
        settled_threads(pretended_cpus, [&] { expect_large_sums({.threads = 1000}, runtime); }),
        pretended_cpus);
  });
}

TEST(ThreadCount, FollowsOpenMpsVariableUnlessAnotherIsAskedFor) {
  in_new_program([] {
    ::setenv("OMP_NUM_THREADS", "1", 1);
    expect_large_sums();
    expect_large_sums({.scheduler = [](std::size_t, const auto&) { ADD_FAILURE(); }});
    EXPECT_EQ(threads_in_process(), 1);
    expect_large_sums({.threads = 3});
    EXPECT_EQ(settled_threads(3), 3);
  });
}

TEST(ThreadCount, FollowsTheHostsLimitOnOneTbb) {
  in_new_program([] {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 3);
    expect_large_sums({.threads = 8});
    EXPECT_EQ(settled_threads(3), 3);
  });
}

TEST(ThreadCount, DoesNotGrowWithTheNumberOfCallers) {
  in_new_program([] {
    on_threads(6, [](int) { expect_large_sums({.threads = 3}); });
    EXPECT_EQ(settled_threads(3), 3);
  });
}

TEST(ThreadCount, StopsShortOfALimitOnProcesses) {
  in_new_program([] {
    expect_large_sums({.threads = 1});
    // The limit does not bind root, and counts all of a user's processes.
    constexpr uid_t nobody_else = 61234;
    const bool alone = ::getuid() == 0;
    ASSERT_TRUE(!alone || ::setuid(nobody_else) == 0);
    const rlimit four{4, 4};
    ASSERT_EQ(::setrlimit(RLIMIT_NPROC, &four), 0);
    expect_large_sums({.threads = pretended_cpus});
    EXPECT_LE(threads_in_process(), 4);
    if (alone) {
      EXPECT_GT(threads_in_process(), 1);
      EXPECT_NO_THROW(std::thread([] {}).join()) << "no room was left for the host";
    }
  });
}

TEST(ThreadCount, GrowsAgainOnceALimitIsLifted) {
  in_new_program([] {
    expect_large_sums({.threads = 1});
    ASSERT_TRUE(::getuid() != 0 || ::setuid(61235) == 0);
    rlimit usual{};
    ASSERT_EQ(::getrlimit(RLIMIT_NPROC, &usual), 0);
    const rlimit one{1, usual.rlim_max};
    ASSERT_EQ(::setrlimit(RLIMIT_NPROC, &one), 0);
    expect_large_sums({.threads = 4});
    EXPECT_EQ(threads_in_process(), 1);
    ASSERT_EQ(::setrlimit(RLIMIT_NPROC, &usual), 0);
    EXPECT_EQ(settled_threads(4, [] { expect_large_sums({.threads = 4}); }), 4);
  });
}

TEST(ThreadCount, IsNoMoreThanTheCallersArenaHas) {
  in_new_program([] {
    tbb::task_arena(3, 3).execute([] { expect_large_sums({.threads = 8}); });
    EXPECT_EQ(settled_threads(3), 3);
  });
}

TEST(Workers, AreThoseOfTheHostsOneTbb) {
  in_new_program([] {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 3);
    expect_large_sums({.threads = 3});
    tbb::parallel_for(0, 6, [](int) { expect_large_sums({.threads = 3}); });
    EXPECT_EQ(settled_threads(3), 3);
  });
}

TEST(Workers, TakeNoSignalThatIsMeantForTheHost) {
  in_new_program([] {
    expect_large_sums({.threads = 4});
    sigset_t wanted{};
    sigaddset(&wanted, SIGTERM);
    ::pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    ::kill(::getpid(), SIGTERM);
    int signal = 0;
    ::sigwait(&wanted, &signal);
    EXPECT_EQ(signal, SIGTERM);
  });
}

TEST(ACancelledTaskGroup, StillGetsItsAnswer) {
  in_new_program([] {
    const Execution on_one_tbb{4, [](std::size_t count, const auto& task) {
                                 tbb::parallel_for(std::size_t{0}, count, task);
                               }};
    tbb::task_group group;
    const auto status = group.run_and_wait([&] {
      group.cancel();
      // A cancelled group would drop the exception.
      EXPECT_NO_THROW(expect_large_sums({.threads = 4}));
      EXPECT_NO_THROW(expect_large_sums(on_one_tbb));
    });
    EXPECT_EQ(status, tbb::canceled);
  });
}

}  // namespace
}  // namespace kernkeep::test
// NOLINTEND(concurrency-mt-unsafe)
