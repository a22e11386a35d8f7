// The collective prepare, for entries of the Store.

#include <algorithm>

#include "ranks.hpp"

namespace kernkeep::test {
namespace {

using mpi::Communicator;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class PrepareEntries : public Ranks {
 protected:
  /// Checks the bytes, and gives how many entries each rank produced.
  static std::vector<int> prepare(const Runtime& runtime,
                                  const std::vector<std::string>& identities,
                                  const std::string& name_space = "jit") {
    int produced = 0;
    const auto payload = [&](std::size_t i) { return name_space + identities.at(i); };
    const std::vector<std::string> payloads =
        Communicator(MPI_COMM_WORLD, runtime).prepare(name_space, identities, [&](std::size_t i) {
          ++produced;
          return payload(i);
        });
    EXPECT_EQ(payloads.size(), identities.size());
    for (std::size_t i = 0; i < payloads.size(); ++i) EXPECT_EQ(payloads[i], payload(i));
    return of_each_rank(produced);
  }

  static int sum(const std::vector<int>& counts) {
    return std::reduce(counts.begin(), counts.end());
  }
};

TEST_F(PrepareEntries, MissesAreSpreadOverRanksAndThenOneRankReadsThemAll) {
  std::vector<std::string> identities(20);
  for (int i = 0; i < 20; ++i) identities[i] = std::to_string(i % 19);
  const std::vector<int> cold = prepare(Runtime(settings), identities);
  EXPECT_EQ(sum(cold), 19);
  EXPECT_LE(std::ranges::count(cold, 0), 2);

  const Runtime runtime(settings);
  const Traffic traffic(cache);
  EXPECT_THAT(prepare(runtime, identities), Each(0));
  EXPECT_THAT(of_each_rank(traffic.any()), ElementsAre(1, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(runtime.statistics().hits, 19);
}

TEST_F(PrepareEntries, OnlyARankThatWantsAnEntryProducesIt) {
  settings.cache_dir.clear();
  const std::vector<std::vector<std::string>> wants{{}, {"a"}, {}, {"b", "c"}, {}, {"a"}, {"d"}};
  EXPECT_THAT(prepare(Runtime(settings), wants[rank], rank == 5 ? "other" : "jit"),
              ElementsAre(0, 1, 0, 2, 0, 1, 1));
  EXPECT_THAT(prepare(Runtime(settings), {}), Each(0));
}

TEST_F(PrepareEntries, AllGetTheSameBytesWithNoCacheAtAll) {
  const Communicator world(MPI_COMM_WORLD, Runtime(Settings{}));
  const std::string bytes = world.prepare("jit", "a", [&] { return std::to_string(rank); });
  EXPECT_EQ(bytes, from_rank_0(bytes));
  EXPECT_EQ(bytes.size(), 1);
}

TEST_F(PrepareEntries, AFailureOrAMissIsTheSameErrorOnEveryRank) {
  const auto fail = []() -> std::string { throw Error(ErrorCode::compile_failed, "no such type"); };
  const auto call = [&] {
    Communicator(MPI_COMM_WORLD, Runtime(settings)).prepare("jit", "a", fail);
  };
  EXPECT_THAT(shared_error(ErrorCode::compile_failed, call), HasSubstr("no such type"));
  settings.no_compile = true;
  EXPECT_THAT(shared_error(ErrorCode::not_cached, call), HasSubstr("'jit' is in no cache"));
}

}  // namespace
}  // namespace kernkeep::test
