// The worker among hosts that make life hard for a library. Each test is a process of its own.
#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "cachekey/identity.hpp"
#include "jit/added_compiler.hpp"
#include "jit/compiler.hpp"
#include "jit/protocol.hpp"
#include "jit/toolchain.hpp"
#include "kernkeep/runtime.hpp"
#include "os/cpus.hpp"
#include "support/child.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/host.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

void expect_compile_works() { EXPECT_EQ(run(Runtime({}).compile(numbered_kernel(5))), 5); }

/// Larger than a socket's buffer, so that it is still being sent when a worker dies.
Recipe bulky_kernel() { return c_kernel(std::string(1 << 20, ' ') + "int f;"); }

class Worker : public testing::Test {
 protected:
  /// Settings whose worker is this shell script, in which "$real" is the true one.
  Settings scripted(const std::string& script) {
    write_file(scratch / "worker", "#!/bin/sh\nreal='" + jit::find_worker({}) + "'\n" + script);
    std::filesystem::permissions(scratch / "worker", std::filesystem::perms::owner_all);
    return {.cache_dir = scratch / "cache", .worker = scratch / "worker"};
  }

  static void expect_failure(const Settings& settings, const std::string& text) {
    EXPECT_THAT([&] { Runtime(settings).compile(bulky_kernel()); },
                fails_with(ErrorCode::compile_failed, text));
  }

  Scratch scratch;
};

TEST_F(Worker, LeavesNoChildDescriptorOrMappingOfLlvm) {
  in_own_process([] {
    const auto before = open_descriptors();
    expect_compile_works();
    EXPECT_THROW(Runtime({}).compile(c_kernel("?")), Error);
    EXPECT_FALSE(has_children());
    EXPECT_EQ(open_descriptors(), before);
    EXPECT_THAT(read_file("/proc/self/maps"), Not(testing::ContainsRegex("libLLVM|libclang-cpp")));
  });
}

TEST_F(Worker, CopesWithAHostThatIgnoresSigchld) {
  in_own_process([&] {
    std::signal(SIGCHLD, SIG_IGN);
    expect_compile_works();
    EXPECT_THAT([] { Runtime({}).compile(c_kernel("#error mine")); },
                fails_with(ErrorCode::compile_failed, "mine"));
  });
}

TEST_F(Worker, CopesWithAHostThatReapsEveryChildAndInterruptsEveryCall) {
  in_own_process([&] {
    struct sigaction action{};
    action.sa_handler = [](int) {
      const int error = errno;
      while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
      errno = error;
    };
    ::sigaction(SIGCHLD, &action, nullptr);
    ::sigaction(SIGALRM, &action, nullptr);
    ::ualarm(500, 500);
    expect_compile_works();
    expect_failure(scripted("exit 3"), "ended");
  });
}

TEST_F(Worker, CopesWithClosedStandardStreamsAndLeavesThemClosed) {
  in_own_process([&] {
    const Settings settings{.cache_dir = scratch / "cache",
                            .interrupted = [] { return ::fcntl(STDOUT_FILENO, F_GETFD) >= 0; }};
    for (const int stream : {0, 1, 2}) ::close(stream);
    EXPECT_EQ(run(Runtime(settings).compile(numbered_kernel(5))), 5);
    for (const int stream : {0, 1, 2}) EXPECT_LT(::fcntl(stream, F_GETFD), 0);
  });
}

TEST_F(Worker, ItsDeathRaisesNoSigpipeAndIsReportedWithItsLastWords) {
  in_own_process([&] {
    std::signal(SIGPIPE, SIG_DFL);
    expect_failure(scripted("echo 'libz.so: not found' >&2; exit 127"),
                   "ended with status 127: libz.so: not found");
    expect_failure(scripted("kill -KILL $$"), "ended on signal 9");
    EXPECT_FALSE(has_children());
  });
}

TEST_F(Worker, OneThatIsMissingOrForeignIsNamed) {
  expect_failure({.worker = scratch / "absent"}, scratch / "absent did not start");
  expect_failure(scripted("echo 'usage: another program'; cat >/dev/null"), "is not kernkeep-jit");
}

TEST_F(Worker, GetsOnlyTheEnvironmentThatItNeedsAndOneServesABatchOnOneThread) {
  in_own_process([&] {
    ::setenv("CPATH", "/secret", 1);  // NOLINT(concurrency-mt-unsafe)
    Settings settings = scripted(R"(echo "start$CPATH" >>"$0.log"; exec "$real" "$@")");
    settings.threads = 1;
    const Runtime runtime(settings);
    runtime.compile(std::vector{numbered_kernel(1), numbered_kernel(2), numbered_kernel(3)});
    EXPECT_EQ(runtime.statistics().compiles, 3);
    EXPECT_EQ(read_file(scratch / "worker.log"), "start\n");
  });
}

TEST_F(Worker, TwoShareABatchOnTwoThreadsAndAFailureSparesTheRest) {
  if (os::allowed_cpus() < 2) GTEST_SKIP() << "needs two CPUs";
  // Neither answers until both have started.
  Settings settings = scripted(R"sh(echo start >>"$0.log"
    for i in $(seq 1000); do [ $(wc -l <"$0.log") -ge 2 ] && exec "$real" "$@"; sleep 0.01; done)sh");
  settings.threads = 2;
  const Runtime runtime(settings);
  std::vector recipes{numbered_kernel(0), numbered_kernel(1), c_kernel("#error mine"),
                      numbered_kernel(2), numbered_kernel(3)};
  EXPECT_THAT([&] { runtime.compile(recipes); }, fails_with(ErrorCode::compile_failed, "mine"));
  EXPECT_EQ(read_file(scratch / "worker.log"), "start\nstart\n");
  EXPECT_THAT(paths_below(settings.cache_dir), Each(Not(testing::HasSubstr("claim"))));

  const Runtime reader({.cache_dir = settings.cache_dir, .no_compile = true});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(run(reader.compile(numbered_kernel(i))), i);
}

TEST_F(Worker, AnInterruptEndsEveryCompileOfABatchAndLeavesNoClaim) {
  in_own_process([&] {
    Settings settings = scripted("cat >/dev/null");
    settings.threads = 2;
    settings.interrupted = [] { return true; };
    const std::vector recipes{numbered_kernel(1), numbered_kernel(2), numbered_kernel(3)};
    EXPECT_THAT([&] { Runtime(settings).compile(recipes); },
                fails_with(ErrorCode::interrupted, "interrupted"));
    EXPECT_FALSE(has_children());
    EXPECT_THAT(paths_below(settings.cache_dir), Each(Not(testing::HasSubstr("claim"))));
  });
}

TEST_F(Worker, OutputOfAnotherToolchainIsUsedButNotStored) {
  const Settings plain;
  const Recipe recipe = numbered_kernel(5);
  const auto object = jit::Compiler(plain).compile("f", encode_identity(recipe, host_target()));
  write_file(scratch / "worker.reply", encode(jit::Reply{"llvm1-other", true, object.bytes}));
  const Settings settings = scripted("cat \"$0.reply\"; cat >/dev/null");
  in_own_process([&] {
    testing::internal::CaptureStderr();
    EXPECT_EQ(run(Runtime(settings).compile(recipe)), 5);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("is 'llvm1-other'"));
  });
  EXPECT_THAT(
      [&] { Runtime({.cache_dir = settings.cache_dir, .no_compile = true}).compile(recipe); },
      fails_with(ErrorCode::not_cached, "no cache"));
}

TEST_F(Worker, AnInterruptEndsACompileAndTheNextCallStartsAfresh) {
  in_own_process([&] {
    bool interrupt = true;
    Settings settings =
        scripted(R"([ -e "$0.ran" ] && exec "$real" "$@"; : >"$0.ran"; cat >/dev/null)");
    settings.interrupted = [&] { return interrupt; };
    const Runtime runtime(settings);
    EXPECT_THAT([&] { runtime.compile(numbered_kernel(5)); },
                fails_with(ErrorCode::interrupted, "interrupted"));
    EXPECT_FALSE(has_children());
    interrupt = false;
    EXPECT_EQ(run(runtime.compile(numbered_kernel(5))), 5);
  });
}

TEST_F(Worker, EndsThoughAForkOfTheHostHoldsItsSocket) {
  in_own_process([&] {
    std::optional<Child> holder;
    Settings settings = scripted(R"(sleep 0.2; "$real" "$@"; echo $? >"$0.status")");
    settings.interrupted = [&] {
      if (!holder) holder.emplace(::pause);
      return false;
    };
    EXPECT_EQ(run(Runtime(settings).compile(numbered_kernel(5))), 5);
    EXPECT_TRUE(holder);
    EXPECT_EQ(read_file(scratch / "worker.status"), "0\n");
  });
}

TEST(AddedCompiler, IsKnownByItsStampIfItIsOfThisRelease) {
  const std::string built = KERNKEEP_BUILD_DIR "/jit";
  const jit::WorkerIdentities found = jit::read_worker_identities({"/no/such/folder", built});
  EXPECT_EQ(found.compiler, jit::compiler_identity());
  EXPECT_EQ(found.toolchain, jit::toolchain_identity());

  const Scratch scratch;
  write_file(scratch / "kernkeep-jit.txt", "1" + read_file(built + "/kernkeep-jit.txt"));
  EXPECT_EQ(jit::read_worker_identities({scratch.path()}).toolchain, "none");
}

}  // namespace
}  // namespace kernkeep::test
