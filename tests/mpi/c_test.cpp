#include "c/fixture.hpp"
#include "kernkeep/mpi.h"
#include "ranks.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;

/// Each rank has a cache of its own.
class CRanks : public CApi {
 protected:
  CRanks() { EXPECT_TRUE(ok(kk_communicator_create(MPI_COMM_WORLD, &world, &error))); }
  ~CRanks() override { kk_communicator_free(world); }

  testing::AssertionResult all_fail(kk_status status, kk_status expected,
                                    const std::string& words) {
    EXPECT_EQ(kk_error_message(error), from_rank_0(kk_error_message(error)));
    return fails(status, expected, words);
  }

  int compiles() const { return total(statistics_of(runtime).compiles); }

  const int rank = world_rank();
  kk_communicator* world = nullptr;
};

TEST_F(CRanks, BlocksReduceToTheWholeResultOnEveryRank) {
  // Rank r has column r of two rows, and rank 6 nothing.
  const std::array<double, 2> column{rank == 4 ? 9.0 : 1.0, 1.0 * rank};
  const std::array<std::int64_t, 2> offsets{0, rank};
  const std::array<std::int64_t, 2> shape{2, 6};
  const kk_placement placement{sizeof placement, 2, offsets.data(), shape.data()};
  const kk_input piece{sizeof piece, view(column.data(), KK_FLOAT64, {2, rank < 6 ? 1 : 0})};
  const std::int64_t axis = 0;
  const kk_options options{.size = sizeof options, .axes = &axis, .axis_count = 1};
  kk_reduction* reduction = nullptr;
  EXPECT_TRUE(ok(kk_reduction_create(runtime, "sum,argmax", &options, &reduction, &error)));

  kk_dtype type = 0;
  int axes = 0;
  std::array<std::int64_t, KK_MAX_RANK> lengths{};
  EXPECT_TRUE(ok(
      kk_mpi_result_type(reduction, &piece, &placement, 1, &type, &axes, lengths.data(), &error)));
  EXPECT_THAT((std::array<std::int64_t, 3>{type, axes, lengths[0]}), ElementsAre(KK_INT64, 1, 6));
  std::array<double, 6> sums{};
  std::array<std::int64_t, 6> rows{};
  const kk_view* outputs[] = {view(sums.data(), KK_FLOAT64, {6}), view(rows.data(), KK_INT64, {6})};
  EXPECT_TRUE(ok(kk_mpi_run(world, reduction, &piece, &placement, outputs, 2, &error)));
  EXPECT_THAT(sums, ElementsAre(1, 2, 3, 4, 13, 6));
  EXPECT_THAT(rows, ElementsAre(0, 0, 1, 1, 0, 1));
  kk_reduction_free(reduction);
}

TEST_F(CRanks, ABadArgumentOnOneRankFailsAllAndWritesNothing) {
  const double value = rank;
  double sum = -1;
  const kk_input piece{sizeof piece, view(&value, KK_FLOAT64, {1})};
  const kk_view* const output = view(&sum, KK_FLOAT64, {});
  const auto reduce = [&](const char* operation, const kk_input* input, const kk_placement* place,
                          const kk_view* to) {
    return rank == 3
               ? kk_mpi_reduce(world, runtime, operation, input, place, nullptr, to, &error)
               : kk_mpi_reduce(world, runtime, "sum", &piece, nullptr, nullptr, output, &error);
  };
  const kk_placement unsized{};
  EXPECT_TRUE(all_fail(reduce("maen", &piece, nullptr, output), KK_INVALID_ARGUMENT, "maen"));
  EXPECT_TRUE(all_fail(reduce("sum", nullptr, nullptr, output), KK_INVALID_ARGUMENT,
                       here("rank 3") + "input is NULL"));
  EXPECT_TRUE(all_fail(reduce("sum", &piece, &unsized, output), KK_INVALID_ARGUMENT,
                       "placement has the wrong size"));
  EXPECT_TRUE(all_fail(reduce("sum", &piece, nullptr, view(&sum, KK_INT64, {})),
                       KK_UNSUPPORTED_TYPE, "must be float64"));
  EXPECT_TRUE(all_fail(reduce("sum,max", &piece, nullptr, output), KK_INVALID_ARGUMENT, "outputs"));
  EXPECT_EQ(sum, -1);
  EXPECT_TRUE(ok(reduce("sum", &piece, nullptr, output)));
  EXPECT_EQ(sum, 21);

  kk_communicator* another = world;
  EXPECT_TRUE(
      all_fail(kk_communicator_create(MPI_COMM_WORLD, rank == 3 ? nullptr : &another, &error),
               KK_INVALID_ARGUMENT, here("rank 3")));
  EXPECT_EQ(another, rank == 3 ? world : nullptr);
  EXPECT_TRUE(ok(kk_mpi_together(world, KK_OK, nullptr, &error)));
  EXPECT_TRUE(all_fail(kk_mpi_together(world, rank == 5 ? KK_IO : KK_OK, "no restart file", &error),
                       KK_IO, here("rank 5") + "no restart file"));
}

TEST_F(CRanks, OneRankCompilesEachKernelForAll) {
  const char* const entries[] = {"g", "f"};
  const kk_recipe recipe{.size = sizeof recipe,
                         .source = "int f(void) { return 1; } int g(void) { return 2; }",
                         .entries = entries,
                         .entry_count = 2};
  const kk_recipe* const recipes[] = {&recipe, &recipe};
  std::array<kk_function, 4> functions{};
  EXPECT_TRUE(ok(kk_mpi_compile(world, runtime, recipes, rank % 3, functions.data(), &error)));
  for (int i = 0; i < 2 * (rank % 3); ++i) {
    EXPECT_EQ(reinterpret_cast<int (*)()>(functions[i])(), 2 - i % 2);
  }
  EXPECT_EQ(compiles(), 1);

  const kk_input like{sizeof like, view(&rank, KK_INT32, {1})};
  kk_reduction* reduction = nullptr;
  EXPECT_TRUE(ok(kk_reduction_create(runtime, "median", nullptr, &reduction, &error)));
  EXPECT_TRUE(all_fail(kk_mpi_prepare(world, rank == 1 ? nullptr : reduction, &like, 0, &error),
                       KK_INVALID_ARGUMENT, here("rank 1") + "reduction is NULL"));
  EXPECT_TRUE(ok(kk_mpi_prepare(world, reduction, &like, 0, &error)));
  EXPECT_TRUE(ok(kk_reduction_prepare(reduction, &like, 0, &error)));
  EXPECT_EQ(compiles(), 2);
  kk_reduction_free(reduction);
}

TEST_F(CRanks, OneRankProducesAnEntryAndItsFailureIsShared) {
  int calls = 0;
  const kk_producer produce = [](void* count, kk_bytes* bytes) {
    ++*static_cast<int*>(count);
    return kk_bytes_append(bytes, "code", 4);
  };
  kk_bytes* bytes = nullptr;
  EXPECT_TRUE(
      ok(kk_mpi_get_or_create(world, runtime, "jit", "a", 1, produce, &calls, &bytes, &error)));
  EXPECT_EQ(std::string(static_cast<const char*>(kk_bytes_data(bytes)), kk_bytes_size(bytes)),
            "code");
  EXPECT_EQ(total(calls), 1);
  kk_bytes_free(bytes);

  const kk_producer give_up = [](void*, kk_bytes*) { return 7; };
  EXPECT_TRUE(all_fail(
      kk_mpi_get_or_create(world, runtime, "jit", "b", 1, give_up, nullptr, &bytes, &error),
      KK_PRODUCER_FAILED, "the producer returned 7"));
  EXPECT_EQ(bytes, nullptr);
}

}  // namespace
}  // namespace kernkeep::test
