#include <algorithm>
#include <random>

#include "fixture.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using Concurrency = WithCache;

TEST_F(Concurrency, TwelveThreadsShareOneCompileAndFiftyNewRuntimesNeedNone) {
  const Runtime runtime(settings);
  on_threads(12, [&](int) { EXPECT_EQ(run(runtime.compile(numbered_kernel(7))), 7); });
  EXPECT_EQ(runtime.statistics().compiles, 1);
  EXPECT_EQ(runtime.statistics().hits, 0);
  for (int i = 0; i < 50; ++i) use();
  EXPECT_EQ(compiles(), 1);
}

TEST_F(Concurrency, ProcessesThatStartTogetherEachGetTheirOwnElementType) {
  const std::array types{"char", "short", "float", "double"};
  const auto check_size = [&](int rank) {
    Recipe recipe = c_kernel("int f(void) { return sizeof(T); }");
    recipe.defines["T"] = types[rank];
    return run(Runtime(settings).compile(recipe)) == 1 << rank ? 0 : 1;
  };
  EXPECT_EQ(run_ranks(4, check_size), 0);
  EXPECT_EQ(run_ranks(4, check_size), 0);
  EXPECT_EQ(compiles(), 4);
}

TEST_F(Concurrency, SixtyFourProcessesOfFourThreadsCompileNineKernelsOnceEach) {
  const auto rank_main = [&](int rank) {
    const Runtime runtime(settings);
    on_threads(4, [&](int thread) {
      std::array numbers{0, 1, 2, 3, 4, 5, 6, 7, 8};
      std::ranges::shuffle(numbers, std::mt19937(4 * rank + thread));
      std::vector<Recipe> recipes(numbers.size());
      std::ranges::transform(numbers, recipes.begin(), numbered_kernel);
      if (thread % 2 == 0) runtime.compile(recipes);
      for (const int n : numbers) EXPECT_EQ(run(runtime.compile(numbered_kernel(n))), n);
    });
    return HasFailure() ? 1 : 0;
  };
  EXPECT_EQ(run_ranks(64, rank_main), 0);
  EXPECT_EQ(compiles(), 9);
  EXPECT_EQ(stored_files().size(), 9);
}

}  // namespace
}  // namespace kernkeep::test
