#include <cerrno>
#include <thread>

#include "ranks.hpp"
#include "support/errors.hpp"
#include "support/kernels.hpp"

namespace kernkeep::test {
namespace {

using mpi::Communicator;
using testing::Each;
using testing::ElementsAre;

class Prepare : public Ranks {
 protected:
  struct Outcome {
    std::vector<int> compiles;
    std::vector<int> touched_cache;
  };

  /// Prepares the kernels with these numbers in a fresh Runtime, and checks what they give.
  Outcome prepare(const std::vector<int>& numbers) const {
    std::vector<Recipe> recipes;
    recipes.reserve(numbers.size());
    for (const int number : numbers) recipes.push_back(numbered_kernel(number));
    const Runtime runtime(settings);
    const Traffic traffic(cache);
    std::vector<int> answers;
    for (const Kernel& kernel : Communicator(MPI_COMM_WORLD, runtime).prepare(recipes)) {
      answers.push_back(run(kernel));
    }
    EXPECT_EQ(answers, numbers);
    return {of_each_rank(runtime.statistics().compiles), of_each_rank(traffic.any())};
  }
};

TEST_F(Prepare, OneRankCompilesAndTheOthersNeverTouchTheCache) {
  const Outcome cold = prepare({1});
  EXPECT_THAT(cold.compiles, ElementsAre(1, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(cold.touched_cache, ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Prepare, MissesAreSpreadOverRanksAndThenOneRankReadsThemAll) {
  EXPECT_THAT(prepare({1, 2, 3}).compiles, ElementsAre(1, 0, 1, 0, 1, 0, 0));
  const Outcome warm = prepare({3, 1, 2, 1});
  EXPECT_THAT(warm.compiles, Each(0));
  EXPECT_THAT(warm.touched_cache, ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Prepare, RanksMayWantDifferentKernelsOrNone) {
  const std::vector<std::vector<int>> wants{{}, {1}, {2, 1}, {3, 4, 5, 6}, {}, {7}, {8, 9, 1}};
  EXPECT_THAT(prepare(wants[rank]).compiles, ElementsAre(0, 2, 2, 2, 0, 2, 1));
  const Outcome warm = prepare(wants[6 - rank]);
  EXPECT_THAT(warm.compiles, Each(0));
  EXPECT_THAT(warm.touched_cache, ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Prepare, EachTargetHasItsOwnLeader) {
  if (!runs_on(Target::x86_64_v2, host_target())) GTEST_SKIP() << "this machine runs one Target";
  settings.target = rank % 3 == 2 ? Target::x86_64 : Target::x86_64_v2;
  const Recipe recipe = c_kernel(R"(int f(void) {
#ifdef __SSE4_2__
    return 2;
#endif
    return 1;
  })");
  const Runtime runtime(settings);
  const Traffic traffic(cache);
  EXPECT_THAT(of_each_rank(run(Communicator(MPI_COMM_WORLD, runtime).prepare(recipe))),
              ElementsAre(2, 2, 1, 2, 2, 1, 2));
  EXPECT_THAT(of_each_rank(traffic.any()), ElementsAre(1, 0, 1, 0, 0, 0, 0));
}

TEST_F(Prepare, WorksWithNoCacheAtAll) {
  settings.cache_dir.clear();
  EXPECT_THAT(prepare({1}).compiles, ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Prepare, WarmColdAndLateRanksFinishWithOneCompile) {
  const Runtime runtime(settings);
  const Communicator world(MPI_COMM_WORLD, runtime);
  if (rank == 0 || rank == 5) runtime.compile(numbered_kernel(1));  // Alone: not collective.
  if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  EXPECT_EQ(run(world.prepare(numbered_kernel(1))), 1);
  EXPECT_EQ(total(runtime.statistics().compiles), 1);
  EXPECT_EQ(runtime.statistics().compiles + runtime.statistics().hits, 1U);
}

TEST_F(Prepare, RanksWithWarmAndColdCachesOfTheirOwnCompileOnce) {
  settings.cache_dir = cache + "/" + std::to_string(rank);
  if (rank == 3) Runtime(settings).compile(numbered_kernel(1));
  EXPECT_THAT(prepare({1}).compiles, ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Prepare, KernelsInMemoryAreNotFetchedAgain) {
  const Runtime runtime(settings);
  const Communicator world(MPI_COMM_WORLD, runtime);
  void* const first = world.prepare(numbered_kernel(1)).address("f");
  const Traffic traffic("");
  EXPECT_EQ(world.prepare(numbered_kernel(1)).address("f"), first);
  EXPECT_EQ(runtime.compile(numbered_kernel(1)).address("f"), first);
  EXPECT_FALSE(traffic.any());
}

TEST_F(Prepare, ACacheFaultOnOneRankIsNoError) {
  for (const bool no_compile : {false, true}) {
    const Interception fault([&](os::Call, std::string_view path) {
      return os::Injection{rank == 0 && path.starts_with(cache) ? EAGAIN : 0};
    });
    if (no_compile && rank == 1) Runtime(settings).compile(numbered_kernel(1));
    settings.no_compile = no_compile;
    const Runtime runtime(settings);
    EXPECT_EQ(run(Communicator(MPI_COMM_WORLD, runtime).prepare(numbered_kernel(1))), 1);
    EXPECT_EQ(runtime.statistics().faults > 0, rank == 0);
  }
}

TEST_F(Prepare, LargeRecipesAndObjectsArriveWhole) {
  Recipe recipe = c_kernel(
      "int table[500000] = {[0] = 1, [499999] = 41}; int f(void) { return table[0] + "
      "table[499999]; } //" +
      std::string(300000, 'x'));
  EXPECT_EQ(run(Communicator(MPI_COMM_WORLD, Runtime(settings)).prepare(recipe)), 42);
}

TEST_F(Prepare, TheCallersOwnMessagesAreLeftAlone) {
  int received = -1;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
  prepare({1});
  MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 7, 0, MPI_COMM_WORLD);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, (rank + 6) % 7);
}

TEST_F(Prepare, WorksOnPartOfTheWorldAndOnOneRank) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 3 ? 1 : 0, -rank, &part);
  const Runtime runtime(settings);
  const Communicator ranks(part, runtime);
  MPI_Comm_free(&part);
  const int number = rank == 3 ? 1 : 2;
  EXPECT_EQ(run(ranks.prepare(numbered_kernel(number))), number);
  EXPECT_THAT(of_each_rank(runtime.statistics().compiles), ElementsAre(0, 0, 0, 1, 0, 0, 1));
}

TEST_F(Prepare, RefusesNullAndIntercommunicators) {
  EXPECT_THAT([] { Communicator{MPI_COMM_NULL}; },
              fails_with(ErrorCode::invalid_argument, "MPI_COMM_NULL"));
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &bridge);
  EXPECT_THAT([&] { Communicator{bridge}; },
              fails_with(ErrorCode::invalid_argument, "intercommunicator"));
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
}

}  // namespace
}  // namespace kernkeep::test
