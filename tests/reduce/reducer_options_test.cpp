// The options that travel with one reducer, and the lists that mix them.

#include <fmt/core.h>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

constexpr std::array<double, 5> five{4, 1, 5, 2, 3};
constexpr double a_nan = std::numeric_limits<double>::quiet_NaN();

Reduction list_of(std::vector<Reducer> reducers, const Options& options = {}) {
  return {std::move(reducers), options, shared_runtime()};
}

std::vector<Numbers> numbers_of(const std::vector<Array>& results) {
  std::vector<Numbers> numbers;
  numbers.reserve(results.size());
  for (const Array& result : results) numbers.push_back(values_of(result.view()));
  return numbers;
}

std::vector<std::string> names_of(const std::vector<Recipe>& recipes) {
  std::vector<std::string> names;
  names.reserve(recipes.size());
  for (const Recipe& recipe : recipes) names.push_back(recipe.name);
  return names;
}

TEST(OwnOptions, TakeThePlaceOfTheLists) {
  const Reducer var = Op::var;
  const Reduction list =
      list_of({var, var.with_ddof(0), var.with_min_count(6), var.with_min_count(6).with_fill(-1)},
              {.ddof = 1});
  EXPECT_THAT(numbers_of(list.run(five)), ElementsAre(are({2.5}), are({2}), are({nan}), are({-1})));
  EXPECT_EQ(list.recipes(five).size(), 1);
}

TEST(OwnOptions, GiveEachCustomReducerItsParameters) {
  const Reducer scaled = CustomReducer{.source = R"(
    struct State { double total; };
    State init() { return {0}; }
    void step(State& s, T x, const double* p) { s.total += x * p[0]; }
    void merge(State& s, const State& other) { s.total += other.total; }
    double finish(const State& s, Index) { return s.total; })",
                                       .parameters = 1};
  const Reduction list = list_of({scaled.with_parameters({10}), scaled}, {.parameters = {2}});
  EXPECT_THAT(numbers_of(list.run(five)), ElementsAre(are({150}), are({30})));
  EXPECT_EQ(scaled.with_ddof(1).custom(), scaled.custom());
  EXPECT_EQ(Reducer(Op::sum).with_ddof(1).custom(), nullptr);
  EXPECT_REFUSED(invalid_argument, "takes 1 parameter, but got 0",
                 list_of({scaled.with_parameters({})}, {.parameters = {2}}));
}

TEST(OwnOptions, AreChecked) {
  const Reducer sum = Op::sum;
  EXPECT_REFUSED(invalid_argument, "ddof cannot be nan", list_of({sum.with_ddof(a_nan)}));
  EXPECT_REFUSED(invalid_argument, "min_count cannot be -1", list_of({sum.with_min_count(-1)}));
  EXPECT_REFUSED(invalid_argument, "q is 2",
                 list_of({Reducer(Op::quantile).with_q(2)}, {.q = 0.5}));
  EXPECT_REFUSED(unsupported_type, "99 is not an element type", sum.with_dtype(DType{99}));
}

TEST(AListsFill, MustFitEveryResultUnlessItIsNan) {
  const std::vector<double> values{a_nan, a_nan, 1, 3};
  const View rows(values.data(), {2, 2});
  const Options options{.axes = Dims{1}, .fill = a_nan};
  EXPECT_THAT(results_of({Op::nanmean, Op::count}, rows, options),
              ElementsAre(are({nan, 2}), are({0, 2})));
  EXPECT_REFUSED(invalid_argument, "fill nan does not fit int64, the type of count",
                 results_of({Op::count, Op::any}, rows, options));
  EXPECT_REFUSED(invalid_argument, "fill 0.5 does not fit int64, the type of count",
                 list_of({Op::mean, Reducer(Op::count).with_fill(0.5)}).run(rows));
  EXPECT_REFUSED(invalid_argument, "fill 0.5 does not fit int64, the type of count",
                 results_of({Op::mean, Op::count}, rows, {.fill = 0.5}));
  EXPECT_REFUSED(invalid_argument, "no values for nanargmax",
                 results_of({Op::nanmean, Op::nanargmax}, rows, options));
}

using SharedSorts = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(SharedSorts);

TEST_P(SharedSorts, GiveWhatEachOrderStatisticGivesAlone) {
  Random random(seed());
  const Index length = length_near(301);
  std::vector<Numbers> rows;
  rows.reserve(17);
  for (int i = 0; i < 17; ++i) rows.push_back(random.values(DType::float32, length, length));
  const Problem problem = arranged(rows, {DType::float32});
  const std::vector<Reducer> reducers{
      Reducer(Op::nanquantile).with_q({0.1, 0.5, 0.77}).with_dtype(DType::float64), Op::nanmedian,
      Reducer(Op::nanpercentile).with_q(25).with_min_count(length).with_fill(-1)};
  const Reduction list = list_of(reducers, problem.options);
  EXPECT_THAT(names_of(list.recipes(problem.input())),
              ElementsAre(fmt::format("nanquantile-float32-{}", GetParam())));

  const std::vector<Array> results = list.run(problem.input());
  EXPECT_EQ(results[0].dtype(), DType::float64);
  EXPECT_EQ(results[1].dtype(), DType::float32);
  Problem alone = arranged(rows, {DType::float32});
  EXPECT_TRUE(match({results[1]}, predict(std::vector{Op::nanmedian}, alone)));
  alone.options.q = 25;
  alone.options.min_count = length;
  alone.options.fill = -1.0;
  EXPECT_TRUE(match({results[2]}, predict(std::vector{Op::nanpercentile}, alone)));
  Problem wide = arranged(rows, {.stored = DType::float32, .casts = {DType::float64}});
  wide.options.q = {0.1, 0.5, 0.77};
  EXPECT_TRUE(match({results[0]}, predict(std::vector{Op::nanquantile}, wide)));
}

TEST(OrderStatistics, ShareASortOnlyIfTheyTakeTheSameValues) {
  const std::vector<double> values{1, a_nan, 3};
  const Reduction list = list_of({Op::nanmedian, Op::quantile, Op::median}, {.q = 0.5});
  EXPECT_THAT(names_of(list.recipes(values)),
              ElementsAre(StartsWith("nanmedian-"), StartsWith("quantile-")));
  EXPECT_THAT(numbers_of(list.run(values)), ElementsAre(are({2}), are({nan}), are({nan})));
}

TEST(OrderStatistics, InAWiderFloatUseTheKernelOfTheNarrowOne) {
  const std::vector<float> values{1, 2};
  const Reducer tenth = Reducer(Op::quantile).with_q(0.1);
  const Reduction wide = list_of({tenth.with_dtype(DType::float64)});
  for (const Input& input : {Input(values), Input::expression("x * x / x", {{"x", values}}),
                             Input(View(values).cast(DType::float16))}) {
    EXPECT_TRUE(wide.recipes(input) == list_of({tenth}).recipes(input));
    EXPECT_EQ(wide.run(input)[0].item<double>(), 1.1);
  }
  const View halves = View(values).cast(DType::float16);
  EXPECT_EQ(list_of({tenth.with_dtype(DType::float32)}).run(halves)[0].item<float>(), 1.1F);
}

TEST(Dtype, ConvertsTheValuesAndTheResultsOfSumsAndMeans) {
  const std::vector<double> values{100.7, 100.7, 3.2};
  const auto as_int8 = [](Op op) { return Reducer(op).with_dtype(DType::int8); };
  const Reduction list = list_of({as_int8(Op::sum), as_int8(Op::mean), as_int8(Op::max),
                                  as_int8(Op::argmin), Reducer(Op::max)});
  const std::vector<Array> results = list.run(values);
  EXPECT_EQ(results[0].item<std::int8_t>(), -53);
  EXPECT_EQ(results[1].item<std::int8_t>(), 67);
  EXPECT_EQ(results[2].item<std::int8_t>(), 100);
  EXPECT_EQ(results[3].item<std::int64_t>(), 2);
  EXPECT_EQ(results[4].item<double>(), 100.7);
  EXPECT_REFUSED(invalid_argument, "different types", list.partial(values));
}

TEST(Dtype, OfIntegersHasNoNanForAMissingResultAndSaturates) {
  const Reducer mean = Reducer(Op::mean).with_dtype(DType::int64);
  EXPECT_REFUSED(invalid_argument, "give a fill value", result_of(mean, five, {.min_count = 6}));
  EXPECT_THAT(result_of(mean, five, {.min_count = 6, .fill = -1.0}), are({-1}));
  const std::vector<double> heavy(5, 100);
  EXPECT_THAT(result_of(Reducer(Op::sum).with_dtype(DType::int8), Input(five).weighted(heavy)),
              are({127}));
}

TEST(Dtype, LosesNoNanThatShouldBeSkipped) {
  const std::vector<double> values{2, a_nan, 3};
  const auto as_int = [](Op op) { return Reducer(op).with_dtype(DType::int32); };
  EXPECT_THAT(result_of(as_int(Op::nansum), values), are({5}));
  EXPECT_THAT(result_of(as_int(Op::nanprod), values), are({6}));
  EXPECT_REFUSED(unsupported_type, "NaN cannot be skipped", result_of(as_int(Op::nanmin), values));
  EXPECT_REFUSED(unsupported_type, "floating-point dtype", result_of(as_int(Op::nanmean), values));
  EXPECT_REFUSED(unsupported_type, "floating-point dtype", result_of(as_int(Op::var), values));
}

TEST(Initial, JoinsEachResult) {
  const std::vector<double> values{1, 2, a_nan, a_nan};
  const View rows(values.data(), {2, 2});
  const auto from = [&](Op op, double initial) {
    return result_of(Reducer(op).with_initial(initial), rows, {.axes = Dims{1}});
  };
  EXPECT_THAT(from(Op::nansum, 10), are({13, 10}));
  EXPECT_THAT(from(Op::prod, 10), are({20, nan}));
  EXPECT_THAT(from(Op::max, 1.5), are({2, nan}));
  EXPECT_THAT(from(Op::nanmin, 0.5), are({0.5, 0.5}));
  EXPECT_THAT(from(Op::nanmax, a_nan), are({2, nan}));
  EXPECT_THAT(from(Op::min, a_nan), are({nan, nan}));
  EXPECT_REFUSED(unsupported_type, "initial is for", from(Op::mean, 1));
}

TEST(Initial, HasTheResultsTypeAndIsTheResultOfNoValues) {
  const std::vector<std::int8_t> values{-3, 4};
  const Reducer min = Op::min;
  EXPECT_THAT(result_of(min.with_initial(-5.9), values), are({-5}));
  EXPECT_THAT(result_of(min.with_initial(7), View(values.data(), {0})), are({7}));
  EXPECT_THAT(result_of(Reducer(Op::sum).with_initial(INT64_MAX), values), are({INT64_MIN}));
  EXPECT_REFUSED(invalid_argument, "initial 300 does not fit int8",
                 result_of(min.with_initial(300), values));
}

TEST(InitialAndDtype, ApplyOnceToPiecesAndToStridedOutputs) {
  const Reduction sum =
      list_of({Reducer(Op::sum).with_dtype(DType::int16).with_initial(100)}, {.axes = Dims{0}});
  const View matrix(five.data(), {2, 2});
  const Array states = sum.partial(matrix);
  const Array twice = sum.merge(matrix, {{states.view(), states.view()}});
  EXPECT_THAT(sum.finish(matrix, twice.view())[0].view().dtype(), DType::int16);
  EXPECT_THAT(numbers_of(sum.finish(matrix, twice.view())), ElementsAre(are({118, 106})));

  std::vector<std::int16_t> out(3, -1);
  sum.run(matrix, {{Output(&out[2], DType::int16, {2}, {-4})}});
  EXPECT_THAT(out, ElementsAre(103, -1, 109));
}

TEST(FirstAndLast, GoByTheIndexInAnyLayoutAndAnyListOrder) {
  const std::vector<double> values{a_nan, 2, 3, a_nan};
  const std::vector ends{Op::first, Op::nanfirst, Op::nanlast, Op::last};
  EXPECT_THAT(results_of(ends, values), ElementsAre(are({nan}), are({2}), are({3}), are({nan})));
  EXPECT_THAT(results_of(ends, View(values.data(), {2, 2}).transpose()),
              ElementsAre(are({nan}), are({3}), are({2}), are({nan})));
  const Groups backwards(std::vector{0, 2}, std::vector{2, 1});
  EXPECT_THAT(results_of(ends, values, {.groups = backwards}),
              ElementsAre(are({2}), are({2}), are({3}), are({3})));

  const Reduction reduction = reduction_of(ends);
  const Array later = reduction.partial(View(values).slice(0, {.start = 2}), 2);
  const Array earlier = reduction.partial(View(values).slice(0, {.stop = 2}));
  const Array merged = reduction.merge(values, {{later.view(), earlier.view()}});
  EXPECT_THAT(numbers_of(reduction.finish(values, merged.view())),
              ElementsAre(are({nan}), are({2}), are({3}), are({nan})));
}

}  // namespace
}  // namespace kernkeep::test
