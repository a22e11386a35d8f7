#include "cachekey/targets.hpp"
#include "fixture.hpp"
#include "resolve/resolver.hpp"
#include "support/effort.hpp"
#include "support/interception.hpp"

namespace kernkeep::test {
namespace {

using os::Call;
using testing::IsEmpty;
using testing::SizeIs;

using Tiers = WithCache;

TEST_F(Tiers, ConstructingARuntimeTouchesNothingAndMemoryTouchesNothingAgain) {
  int calls = 0;
  std::optional<Interception> counting;
  const auto count = [&](Call, std::string_view) {
    ++calls;
    return os::Injection{};
  };
  counting.emplace(count);
  const Runtime runtime(settings);
  counting.reset();
  const void* const address = runtime.compile(numbered_kernel(7)).address("f");
  counting.emplace(count);
  EXPECT_EQ(Runtime(runtime).compile(numbered_kernel(7)).address("f"), address);
  EXPECT_EQ(calls, 0);
}

TEST_F(Tiers, ThreeFreshProcessesShareOneCompileAndOneFile) {
  in_own_process([&] { EXPECT_EQ(use().compiles, 1); });
  const auto paths = paths_below(cache);
  settings.worker = scratch / "absent";
  for (int i = 0; i < 2; ++i) in_own_process([&] { EXPECT_EQ(use().hits, 1); });
  EXPECT_EQ(paths_below(cache), paths);
  EXPECT_THAT(stored_files(), SizeIs(1));
  EXPECT_EQ(logged(R"("reason":"absent")"), 1);
  EXPECT_EQ(logged(R"("tier":"cache")"), 2);
}

TEST_F(Tiers, AKernelOutlivesItsRuntimeAndItsCache) {
  use();
  const Kernel kernel = Runtime(settings).compile(numbered_kernel(7));
  std::filesystem::resize_file(stored_files().at(0), 0);
  std::filesystem::remove_all(cache);
  EXPECT_EQ(run(kernel), 7);
  EXPECT_THAT(read_file("/proc/self/maps"), Not(testing::HasSubstr(cache)));
}

TEST_F(Tiers, TwoCachesHoldTheSameObject) {
  use();
  const std::string path = stored_files().at(0);
  const std::string bytes = store::Entry(read_file(path)).take_payload();
  std::filesystem::remove_all(cache);
  in_own_process([&] {
    std::filesystem::current_path(scratch.path());
    Runtime(settings).compile(std::vector{numbered_kernel(1), numbered_kernel(7)});
  });
  EXPECT_TRUE(store::Entry(read_file(path)).payload() == bytes);
}

TEST_F(Tiers, ADamagedEntryCostsOneCompileAndThenHitsAgain) {
  use();
  const std::string path = stored_files().at(0);
  const std::string whole = read_file(path);
  std::vector<std::string> damaged{"", whole.substr(0, whole.size() / 2), whole + "x"};
  for (std::size_t i = 0; i < whole.size(); i += whole.size() / effort(4, 100)) {
    char& byte = damaged.emplace_back(whole)[i];
    byte = static_cast<char>(byte ^ 1);
  }
  for (const std::string& bytes : damaged) {
    write_file(path, bytes);
    EXPECT_EQ(use().compiles, 1);
    EXPECT_EQ(use().hits, 1);
  }
  EXPECT_EQ(logged(R"("reason":"damaged")"), damaged.size());
}

TEST_F(Tiers, AFullDiskCostsOnlyTheEntry) {
  for (const Call failing : {Call::write, Call::sync, Call::close}) {
    for (const int error : {ENOSPC, EDQUOT}) {
      const Interception full([&](Call call, std::string_view path) {
        return os::Injection{call == failing && path.starts_with(cache) ? error : 0};
      });
      const Statistics statistics = use();
      EXPECT_EQ(statistics.compiles, 1);
      EXPECT_GT(statistics.faults, 0);
      EXPECT_THAT(stored_files(), IsEmpty());
    }
  }
}

TEST_F(Tiers, WorkFromMemoryWithNoHomeOrAnUnusableOne) {
  write_file(scratch / "file", "");
  for (const std::string& home : {std::string(), scratch / "file"}) {
    in_own_process([&] {
      ::clearenv();                                          // NOLINT(concurrency-mt-unsafe)
      if (!home.empty()) ::setenv("HOME", home.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
      const Runtime runtime(Settings::from_environment());
      for (int i = 0; i < 2; ++i) EXPECT_EQ(run(runtime.compile(numbered_kernel(7))), 7);
      EXPECT_EQ(runtime.statistics().compiles, 1);
    });
  }
}

TEST_F(Tiers, AReadOnlyCacheStillHits) {
  use(1);
  const Interception read_only([&](Call call, std::string_view path) {
    const bool writes = call == Call::create || call == Call::mkdir || call == Call::touch;
    return os::Injection{writes && path.starts_with(cache) ? EROFS : 0};
  });
  EXPECT_EQ(use(1).hits, 1);
  EXPECT_EQ(use(2).compiles, 1);
}

TEST_F(Tiers, ThePathComesFirstAndIsNeverWritten) {
  use(1);
  const auto paths = paths_below(cache);
  settings.path = {scratch / "absent", cache};
  settings.cache_dir = scratch / "own";
  EXPECT_EQ(use(1).hits, 1);
  EXPECT_EQ(logged(R"("tier":"path")"), 1);
  EXPECT_EQ(use(2).compiles, 1);
  EXPECT_EQ(paths_below(cache), paths);
}

TEST_F(Tiers, WithoutCompilingAMissNamesTheKernelAndEachPlace) {
  use(1);
  settings.no_compile = true;
  settings.path = {scratch / "shipped"};
  EXPECT_EQ(use(1).hits, 1);
  for (const std::string& text :
       {std::string("the kernel 'kernel' for"), cache, settings.path[0]}) {
    EXPECT_THAT([&] { use(2); }, fails_with(ErrorCode::not_cached, text));
  }
}

TEST_F(Tiers, AFailureListsWhatTheCompilerAndTheCacheSaidAndIsNotStored) {
  const Runtime runtime(settings);
  const auto compile = [&] { runtime.compile(c_kernel("#error mine")); };
  EXPECT_THAT(compile, fails_with(ErrorCode::compile_failed, "error: mine"));
  EXPECT_THAT(compile, fails_with(ErrorCode::compile_failed, cache));
  EXPECT_EQ(logged(R"("event":"failure")"), 2);
  EXPECT_THAT(stored_files(), IsEmpty());
}

TEST_F(Tiers, ABatchReportsEveryFailureAndKeepsTheRest) {
  const Runtime runtime(settings);
  const std::vector recipes{c_kernel("#error one"), numbered_kernel(1), Recipe{},
                            numbered_kernel(1)};
  for (const char* text : {"2 of 4 kernels failed", "error: one", "has no entries"}) {
    EXPECT_THAT([&] { runtime.compile(recipes); }, fails_with(ErrorCode::compile_failed, text));
  }
  EXPECT_EQ(compiles(), 1);
  EXPECT_THAT(runtime.compile(std::span<const Recipe>()), IsEmpty());
}

TEST_F(Tiers, EachTargetHasItsOwnEntryAndOnlyThoseThatRunHereLoad) {
  const Runtime runtime(settings);
  const Recipe recipe = numbered_kernel(7);
  for (const Target target : all_targets) {
    const resolve::Order order(recipe, target, false);
    const auto object = std::get<std::string>(runtime.resolver().kernels().fetch({{&order}}).at(0));
    settings.target = target;
    if (runs_on(target, host_target())) {
      EXPECT_EQ(use().hits, 1);
      continue;
    }
    const auto refused = fails_with(ErrorCode::invalid_argument, "cannot run code for the target");
    EXPECT_THAT([&] { use(); }, refused);
    EXPECT_THAT([&] { runtime.resolver().adopt(order, object, "test"); }, refused);
  }
  EXPECT_THAT(stored_files(), SizeIs(all_targets.size()));
}

TEST_F(Tiers, AnAdoptedObjectNeedsNoCacheAndNoCompiler) {
  const Recipe recipe = numbered_kernel(7);
  const Runtime giver({});
  const resolve::Order order = giver.resolver().order(recipe);
  const auto object = std::get<std::string>(giver.resolver().kernels().fetch({{&order}}).at(0));

  settings.no_compile = true;
  const Runtime taker(settings);
  EXPECT_EQ(taker.resolver().find(order), nullptr);
  taker.resolver().adopt(order, object, true);
  EXPECT_EQ(run(taker.compile(recipe)), 7);
  EXPECT_EQ(logged(R"("tier":"mpi")"), 1);
  EXPECT_FALSE(std::filesystem::exists(cache));
}

}  // namespace
}  // namespace kernkeep::test
