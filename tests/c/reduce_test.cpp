// Each field of the reduction structs reaches the engine. tests/reduce tests the arithmetic.

#include <cmath>

#include "c/fixture.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;

constexpr double field[2][3] = {{1, 2, 6}, {10, 20, 60}};
constexpr std::int64_t last_axis[] = {1};

class CReduce : public CApi {
 protected:
  kk_status reduce(const char* operation, std::vector<std::int64_t> shape) {
    std::int64_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    result.assign(count, -1);
    return kk_reduce(runtime, operation, &input, &options,
                     view(result.data(), KK_FLOAT64, std::move(shape)), &error);
  }

  kk_input input{sizeof input, view(field, KK_FLOAT64, {2, 3})};
  kk_options options{sizeof options, last_axis, 1};
  std::vector<double> result;
};

TEST_F(CReduce, AxesAreAllOrThoseListedOrNone) {
  options.keepdims = 1;
  ASSERT_TRUE(ok(reduce("sum", {2, 1})));
  EXPECT_THAT(result, ElementsAre(9, 90));
  options = {sizeof options, last_axis, 0};
  ASSERT_TRUE(ok(reduce("sum", {2, 3})));
  EXPECT_THAT(result, ElementsAre(1, 2, 6, 10, 20, 60));
  options.axes = nullptr;
  ASSERT_TRUE(ok(reduce("SUM", {})));
  EXPECT_THAT(result, ElementsAre(99));
}

TEST_F(CReduce, WindowsTrailOrAreCentredOrHoldAllSoFar) {
  std::int64_t size = 2;
  options.window = &size;
  ASSERT_TRUE(ok(reduce("sum", {2, 3})));
  EXPECT_THAT(result, ElementsAre(1, 3, 8, 10, 30, 80));
  size = INT64_MAX;
  ASSERT_TRUE(ok(reduce("sum", {2, 3})));
  EXPECT_THAT(result, ElementsAre(1, 3, 9, 10, 30, 90));
  size = 3;
  options.center = 1;
  ASSERT_TRUE(ok(reduce("sum", {2, 3})));
  EXPECT_THAT(result, ElementsAre(3, 9, 8, 30, 90, 80));
  size = 0;
  EXPECT_EQ(reduce("sum", {2, 3}), KK_INVALID_ARGUMENT);
}

TEST_F(CReduce, ReadsStridedSwappedAndCastViews) {
  const unsigned char big_endian[] = {0, 1, 9, 9, 1, 0, 9, 9, 0, 3};
  const std::int64_t backwards[] = {-4};
  kk_view* values = view(big_endian + 8, KK_INT16, {3});
  values->strides = backwards;
  values->byte_swapped = 1;
  values->cast = KK_FLOAT64;
  input.values = values;
  options = {sizeof options};
  ASSERT_TRUE(ok(reduce("sum", {})));
  EXPECT_THAT(result, ElementsAre(260));
}

TEST_F(CReduce, TakesAnExpressionAMaskAndWeights) {
  const double centre = 1;
  const bool keep[] = {true, false, true};
  const double weights[] = {1, 100, 2};
  const kk_named_view operands[] = {{"a", input.values}, {"c", view(&centre, KK_FLOAT64, {})}};
  input = {sizeof input, nullptr, view(keep, KK_BOOL, {3}), view(weights, KK_FLOAT64, {3}), "a - c",
           operands,     2};
  ASSERT_TRUE(ok(reduce("sum", {2})));
  EXPECT_THAT(result, ElementsAre(10, 127));
}

TEST_F(CReduce, WeightsThatFitInTwoWaysOrWouldCancelAreRefused) {
  const std::vector<double> numbers(12, 1);
  const std::int64_t first_axis = 0;
  options.axes = &first_axis;
  input.values = view(numbers.data(), KK_FLOAT64, {3, 3});
  input.weights = view(numbers.data(), KK_FLOAT64, {3});
  EXPECT_TRUE(fails(reduce("sum", {3}), KK_INVALID_ARGUMENT, "two ways"));
  input.values = view(numbers.data(), KK_FLOAT64, {3, 4});
  input.weights = view(numbers.data(), KK_FLOAT64, {4});
  EXPECT_TRUE(fails(reduce("mean", {4}), KK_INVALID_ARGUMENT, "would cancel out of mean"));
}

TEST_F(CReduce, AMovingMeanHasTheSameBitsBesideAStandardDeviation) {
  const std::vector<std::int64_t> shape{3000, 20};
  std::vector<double> numbers(60'000);
  for (double angle = 0; double& number : numbers) number = std::sin(++angle);
  const std::int64_t first_axis = 0;
  const std::int64_t year = 365;
  input.values = view(numbers.data(), KK_FLOAT64, shape);
  options.axes = &first_axis;
  options.window = &year;
  ASSERT_TRUE(ok(reduce("mean", shape)));

  std::vector<double> means(numbers.size());
  std::vector<double> spreads(numbers.size());
  const kk_view* outputs[] = {view(means.data(), KK_FLOAT64, shape),
                              view(spreads.data(), KK_FLOAT64, shape)};
  kk_reduction* both = nullptr;
  ASSERT_TRUE(ok(kk_reduction_create(runtime, "mean,std", &options, &both, &error)));
  EXPECT_TRUE(ok(kk_reduction_run(both, &input, outputs, 2, &error)));
  kk_reduction_free(both);
  EXPECT_TRUE(means == result);
}

TEST_F(CReduce, AListOfQuantilesAddsAnAxis) {
  const double q[] = {100, 25};
  options.q = q;
  ASSERT_TRUE(ok(reduce("percentile", {2})));
  EXPECT_THAT(result, ElementsAre(6, 60));
  options.q_count = 2;
  ASSERT_TRUE(ok(reduce("percentile", {2, 2})));
  EXPECT_THAT(result, ElementsAre(6, 60, 1.5, 15));
}

TEST_F(CReduce, GroupsOfEveryKindCountFromZeroOrOne) {
  for (const int o : {0, 1}) {
    const std::int32_t offsets[] = {o, o + 2, o + 2, o + 3};
    const std::int32_t indices[] = {o + 1, o, o + 2};
    const std::int32_t counts[] = {2, 0, 1};
    const std::int32_t labels[] = {o, o, o + 2};
    const auto list = [&](const auto& numbers) {
      return view(numbers, KK_INT32, {std::ssize(numbers)});
    };
    kk_groups* made[4];
    ASSERT_TRUE(ok(kk_groups_from_offsets(list(offsets), list(indices), o, &made[0], &error)));
    ASSERT_TRUE(ok(kk_groups_from_offsets(list(offsets), nullptr, o, &made[1], &error)));
    ASSERT_TRUE(ok(kk_groups_from_starts(list(indices), view(offsets, KK_INT32, {3}), list(counts),
                                         o, &made[2], &error)));
    ASSERT_TRUE(ok(kk_groups_from_labels(list(labels), -1, o, &made[3], &error)));
    for (kk_groups* groups : made) {
      const std::int64_t fill = -9;
      options = {.size = sizeof options,
                 .groups = groups,
                 .min_count = 2,
                 .fill = view(&fill, KK_INT64, {})};
      EXPECT_EQ(kk_groups_size(groups), 3);
      EXPECT_TRUE(ok(reduce("sum", {2, 3})));
      EXPECT_THAT(result, ElementsAre(3, -9, -9, 30, -9, -9));
      kk_groups_free(groups);
    }
  }
}

TEST_F(CReduce, ListsTakeAWeightForEachEntry) {
  const std::int32_t offsets[] = {0, 2, 3};
  const std::int32_t indices[] = {1, 0, 2};
  const double weights[] = {2, 3, 0.5};
  kk_groups* lists = nullptr;
  kk_groups* weighted = nullptr;
  ASSERT_TRUE(ok(kk_groups_from_offsets(view(offsets, KK_INT32, {3}), view(indices, KK_INT32, {3}),
                                        0, &lists, &error)));
  EXPECT_EQ(kk_groups_weighted(nullptr, view(weights, KK_FLOAT64, {3}), &weighted, nullptr),
            KK_INVALID_ARGUMENT);
  ASSERT_TRUE(ok(kk_groups_weighted(lists, view(weights, KK_FLOAT64, {3}), &weighted, &error)));
  kk_groups_free(lists);
  options = {.size = sizeof options, .groups = weighted};
  EXPECT_TRUE(ok(reduce("sum", {2, 2})));
  EXPECT_THAT(result, ElementsAre(7, 3, 70, 30));
  kk_groups_free(weighted);
}

TEST_F(CReduce, APreparedReductionFusesOwnAndBuiltInReducersAndCompilesNoMore) {
  const kk_reducer above{sizeof above, "above", R"(
    struct State { Index n; };
    State init() { return {0}; }
    void step(State& s, T x, const double* p) { s.n += x > p[0]; }
    void merge(State& s, const State& other) { s.n += other.n; }
    Index finish(const State& s, Index) { return s.n; })",
                         KK_INT32, 1};
  const kk_reducer* reducers[] = {&above};
  const double threshold = 5;
  options.reducers = reducers;
  options.reducer_count = 1;
  options.parameters = &threshold;
  options.parameter_count = 1;
  options.ddof = 1;
  options.origin = 1;
  kk_reduction* reduction = nullptr;
  ASSERT_TRUE(ok(kk_reduction_create(runtime, "var, above,argmax", &options, &reduction, &error)));
  ASSERT_TRUE(ok(kk_reduction_prepare(reduction, &input, 0, &error)));
  const std::uint64_t compiles = statistics_of(runtime).compiles;

  kk_dtype dtype = 0;
  int rank = 0;
  std::int64_t shape[KK_MAX_RANK];
  ASSERT_TRUE(ok(kk_reduction_result_type(reduction, &input, 1, &dtype, &rank, shape, &error)));
  EXPECT_THAT((std::array<std::int64_t, 3>{dtype, rank, shape[0]}), ElementsAre(KK_INT32, 1, 2));
  EXPECT_EQ(kk_reduction_result_type(reduction, &input, 3, &dtype, &rank, shape, nullptr),
            KK_INVALID_ARGUMENT);

  double variances[2];
  std::int32_t counts[2];
  std::int64_t places[2];
  const kk_view* outputs[] = {view(variances, KK_FLOAT64, {2}), view(counts, KK_INT32, {2}),
                              view(places, KK_INT64, {2})};
  EXPECT_TRUE(ok(kk_reduction_run(reduction, &input, outputs, 3, &error)));
  EXPECT_THAT(variances, ElementsAre(testing::DoubleEq(7), testing::DoubleEq(700)));
  EXPECT_THAT(counts, ElementsAre(1, 3));
  EXPECT_THAT(places, ElementsAre(3, 3));
  EXPECT_GT(compiles, 0);
  EXPECT_EQ(statistics_of(runtime).compiles, compiles);
  EXPECT_EQ(kk_reduction_run(reduction, &input, outputs, 2, nullptr), KK_INVALID_ARGUMENT);
  kk_reduction_free(reduction);
}

TEST_F(CReduce, AGatheredReducerSkipsNaNAndHidesABuiltInName) {
  const kk_reducer last{.size = sizeof last,
                        .name = "max",
                        .source = "double reduce(T* v, Index n) { return v[n - 1]; }",
                        .gathered = 1,
                        .skip_nan = 1};
  const kk_reducer* reducers[] = {&last};
  const double values[] = {5, 4, NAN};
  input.values = view(values, KK_FLOAT64, {3});
  options = {.size = sizeof options, .reducers = reducers, .reducer_count = 1};
  ASSERT_TRUE(ok(reduce("max", {})));
  EXPECT_THAT(result, ElementsAre(4));
}

TEST_F(CReduce, FirstAndLastAreFoundByName) {
  const double values[2][4] = {{1, 2, 3, 4}, {NAN, 6, 7, NAN}};
  input.values = view(values, KK_FLOAT64, {2, 4});
  ASSERT_TRUE(ok(reduce("first", {2})));
  EXPECT_THAT(result, ElementsAre(1, testing::IsNan()));
  ASSERT_TRUE(ok(reduce("last", {2})));
  EXPECT_THAT(result, ElementsAre(4, testing::IsNan()));
  ASSERT_TRUE(ok(reduce("nanfirst", {2})));
  EXPECT_THAT(result, ElementsAre(1, 6));
  ASSERT_TRUE(ok(reduce("nanlast", {2})));
  EXPECT_THAT(result, ElementsAre(4, 7));
}

/// Reduces by one kk_reducer, which is named "it".
class CReducer : public CReduce {
 protected:
  kk_status reduce_by(kk_reducer reducer, std::vector<std::int64_t> shape = {2}) {
    reducer.size = sizeof reducer;
    reducer.name = "it";
    const kk_reducer* list[] = {&reducer};
    options.reducers = list;
    options.reducer_count = 1;
    const kk_status status = reduce("it", std::move(shape));
    options.reducers = nullptr;
    return status;
  }
};

TEST_F(CReducer, HasAQuantileMethod) {
  const double q = 0.75;
  ASSERT_TRUE(ok(reduce_by({.operation = "quantile", .q = &q, .method = "higher"})));
  EXPECT_THAT(result, ElementsAre(6, 60));
}

TEST_F(CReducer, ItsOwnOptionsTakeThePlaceOfTheCalls) {
  const double numbers[] = {0, 1, 2};
  const std::int64_t counts[] = {0, 4};
  options.q = &numbers[0];
  options.ddof = 1;
  ASSERT_TRUE(ok(reduce_by({.operation = "quantile"})));
  EXPECT_THAT(result, ElementsAre(1, 10));
  ASSERT_TRUE(ok(reduce_by({.operation = "quantile", .q = &numbers[1]})));
  EXPECT_THAT(result, ElementsAre(6, 60));
  ASSERT_TRUE(ok(reduce_by({.operation = "quantile", .q = numbers, .q_count = 2}, {2, 2})));
  EXPECT_THAT(result, ElementsAre(1, 10, 6, 60));
  ASSERT_TRUE(ok(reduce_by({.operation = "var", .ddof = &numbers[0]})));
  EXPECT_THAT(result, ElementsAre(testing::DoubleEq(14.0 / 3), testing::DoubleEq(1400.0 / 3)));

  ASSERT_TRUE(ok(reduce_by(
      {.operation = "sum", .min_count = &counts[1], .fill = view(&numbers[2], KK_FLOAT64, {})})));
  EXPECT_THAT(result, ElementsAre(2, 2));
  options.min_count = 4;
  ASSERT_TRUE(ok(reduce_by({.operation = "sum", .min_count = &counts[0]})));
  EXPECT_THAT(result, ElementsAre(9, 90));

  options = {.size = sizeof options, .parameters = numbers, .parameter_count = 1};
  ASSERT_TRUE(ok(reduce_by({.source = "double reduce(T*, Index, const double* p) { return p[0]; }",
                            .parameters = 1,
                            .gathered = 1,
                            .parameter_values = &numbers[2]},
                           {})));
  EXPECT_THAT(result, ElementsAre(2));
}

TEST_F(CReducer, InitialAndDtypeAreNumPys) {
  const std::int64_t seven = 7;
  ASSERT_TRUE(ok(reduce_by({.operation = "max", .initial = view(&seven, KK_INT64, {})})));
  EXPECT_THAT(result, ElementsAre(7, 60));
  const float singles[] = {16777216, 1};
  input.values = view(singles, KK_FLOAT32, {2});
  options = {sizeof options};
  ASSERT_TRUE(ok(reduce_by({.operation = "sum", .dtype = KK_FLOAT64}, {})));
  EXPECT_THAT(result, ElementsAre(16777217));
}

TEST_F(CReducer, MistakesAreNamed) {
  EXPECT_TRUE(fails(reduce_by({}), KK_INVALID_ARGUMENT, "source is NULL"));
  EXPECT_TRUE(fails(reduce_by({.source = "", .operation = "sum"}), KK_INVALID_ARGUMENT,
                    "cannot have source"));
  EXPECT_TRUE(
      fails(reduce_by({.skip_nan = 1, .operation = "sum"}), KK_INVALID_ARGUMENT, "skip_nan"));
  EXPECT_TRUE(fails(reduce_by({.operation = "quantile", .q_count = 1}), KK_INVALID_ARGUMENT,
                    "a reducer's q is NULL"));
  EXPECT_TRUE(fails(reduce_by({.operation = "sum", .initial = input.values}), KK_INVALID_ARGUMENT,
                    "a reducer's initial must be one"));
  EXPECT_TRUE(fails(reduce_by({.operation = "sum", .dtype = KK_FLOAT64 + 1}), KK_UNSUPPORTED_TYPE,
                    "a reducer's dtype"));
}

TEST_F(CReduce, TheHostsSchedulerRunsTheBlocks) {
  const std::vector<double> ones(1 << 21, 1);
  std::size_t tasks = 0;
  const auto backwards = [](void* total, std::size_t count, void (*task)(void*, std::size_t),
                            void* work) {
    *static_cast<std::size_t*>(total) += count;
    while (count-- > 0) task(work, count);
  };
  input.values = view(ones.data(), KK_FLOAT64, {std::ssize(ones)});
  options = {
      .size = sizeof options, .scheduler = backwards, .scheduler_context = &tasks, .threads = 4};
  ASSERT_TRUE(ok(reduce("sum", {})));
  EXPECT_THAT(result, ElementsAre(1 << 21));
  EXPECT_GT(tasks, 1);
}

TEST_F(CReduce, MistakesAreErrorsThatNameTheCause) {
  EXPECT_TRUE(fails(reduce("maen", {2}), KK_INVALID_ARGUMENT, "mean"));
  EXPECT_TRUE(fails(reduce("sum,", {2}), KK_INVALID_ARGUMENT, ""));
  EXPECT_TRUE(fails(reduce("sum", {3}), KK_INVALID_ARGUMENT, "shape"));
  options.fill = view(field, KK_FLOAT32, {});
  EXPECT_TRUE(fails(reduce("sum", {2}), KK_INVALID_ARGUMENT, "options.fill"));
  options.fill = nullptr;

  const auto with = [&](const kk_view* values) {
    input.values = values;
    return reduce("sum", {2});
  };
  EXPECT_TRUE(fails(with(view(field, KK_FLOAT64, {6})), KK_INVALID_AXIS, "axis"));
  EXPECT_TRUE(fails(with(nullptr), KK_INVALID_ARGUMENT, "input.values is NULL"));
  EXPECT_TRUE(fails(with(view(nullptr, KK_FLOAT64, {2, 3})), KK_INVALID_ARGUMENT, "NULL data"));
  EXPECT_TRUE(fails(with(view(field, 0, {2, 3})), KK_UNSUPPORTED_TYPE, "input.values"));
  EXPECT_TRUE(fails(with(view(field, KK_FLOAT64, {2, -3})), KK_INVALID_ARGUMENT, "-3"));
  EXPECT_TRUE(fails(with(view(field, KK_FLOAT64, std::vector<std::int64_t>(65, 1))),
                    KK_INVALID_ARGUMENT, "rank 65"));
  EXPECT_EQ(statistics_of(runtime).compiles, 0);
}

}  // namespace
}  // namespace kernkeep::test
