#include <cmath>
#include <random>

#include "ranks.hpp"

namespace kernkeep::test {
namespace {

using mpi::Communicator;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Where each rank's piece starts. Ranks 0, 3 and 6 hold nothing.
constexpr std::array<std::int64_t, 8> cuts{0, 0, 1, 19, 19, 23, 40, 40};

double value_at(const Array& array, std::int64_t i) {
  switch (array.dtype()) {
    case DType::boolean:
      return array.values<bool>()[i] ? 1 : 0;
    case DType::int64:
      return static_cast<double>(array.values<std::int64_t>()[i]);
    default:
      return array.values<double>()[i];
  }
}

class Reduce : public Ranks {
 protected:
  View piece_of(const View& whole, std::int64_t axis) const {
    return whole.slice(axis, {cuts[rank], cuts[rank + 1]});
  }

  /// The ranks' results have the same bits, and are those of reducing `whole` in one process.
  void expect_as_whole(const Reduction& reduction, const Input& piece, const Input& whole) const {
    const std::vector<Array> results = world.run(reduction, piece);
    world.prepare(reduction, whole);
    const std::vector<Array> expected = reduction.run(whole);
    for (std::size_t r = 0; r < expected.size(); ++r) {
      SCOPED_TRACE(reduction.reducers()[r].name());
      const Array& result = results.at(r);
      const std::string bits(static_cast<const char*>(result.data()),
                             result.size() * size_of(result.dtype()));
      EXPECT_EQ(bits, from_rank_0(bits));
      EXPECT_EQ(result.dtype(), expected[r].dtype());
      EXPECT_EQ(result.shape(), expected[r].shape());
      for (std::int64_t i = 0; i < result.size(); ++i) {
        const double right = value_at(expected[r], i);
        const double slack = std::isnan(right) ? 0 : 1e-12 * std::abs(right);
        EXPECT_THAT(value_at(result, i), testing::NanSensitiveDoubleNear(right, slack)) << i;
      }
    }
  }

  std::string refusal(const Reducer& reducer, const Input& piece, const Options& options = {}) {
    return shared_error(ErrorCode::invalid_argument,
                        [&] { world.reduce(reducer, piece, options); });
  }

  const Runtime runtime{settings};
  const Communicator world{MPI_COMM_WORLD, runtime};
};

/// The same on every rank, with many ties.
std::vector<double> quarters(std::size_t count) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(1 + random() % 8) / 4;
  return values;
}

TEST_F(Reduce, EveryMergeableOperationMatchesOneProcess) {
  std::vector<Reducer> reducers;
  for (int op = 0; op <= static_cast<int>(Op::nanpercentile); ++op) {
    if (const Reducer reducer(static_cast<Op>(op)); reducer.mergeable())
      reducers.push_back(reducer);
  }
  EXPECT_EQ(reducers.size(), 22U);
  std::vector<double> values = quarters(160);
  values[40 + 21] = values[40 + 30] = NAN;
  values[80 + 25] = 0;
  std::fill_n(&values[120], 20, NAN);  // All that some ranks hold of the last row.
  const View whole(values.data(), {4, 40});
  expect_as_whole({reducers, {.axes = Dims{-1}, .ddof = 1}, runtime}, piece_of(whole, 1), whole);
}

TEST_F(Reduce, IndicesAreGlobalOverSeveralAxesAndTiesGoToTheLowest) {
  std::vector<double> values(240, 1);
  const auto at = [&](int i, int j, int k) -> double& { return values[(i * 2 + j) * 3 + k]; };
  at(22, 0, 1) = at(39, 0, 0) = 5;
  at(39, 1, 2) = 5;
  const Array indices = world.reduce(Op::argmax, piece_of(View(values.data(), {40, 2, 3}), 0),
                                     {.axes = Dims{2, 0}, .keepdims = true});
  EXPECT_EQ(indices.shape(), (Dims{1, 2, 1}));
  EXPECT_THAT(indices.values<std::int64_t>(), ElementsAre(22 * 3 + 1, 39 * 3 + 2));
}

TEST_F(Reduce, VarianceIsExactFarFromZero) {
  const std::vector<std::vector<double>> pieces{{}, {1e9 + 4}, {},        {1e9 + 7, 1e9 + 13},
                                                {}, {},        {1e9 + 16}};
  EXPECT_EQ(world.reduce(Op::var, pieces[rank]).item<double>(), 22.5);
  EXPECT_EQ(world.reduce(Op::var, pieces[rank], {.ddof = 1}).item<double>(), 30);
}

TEST_F(Reduce, ExpressionsMasksWeightsAndMinimumCountsSpanTheRanks) {
  const std::vector<double> values = quarters(160);
  std::array<bool, 80> keep{};
  for (std::size_t i = 0; i < keep.size(); ++i) keep[i] = i % (i < 40 ? 2 : 8) == 0;
  const View x(values.data(), {2, 40});
  const View w(&values[80], {2, 40});
  const View mask(keep.data(), {2, 40});
  const auto doubled = [](const View& view) { return Input::expression("2 * x", {{"x", view}}); };
  expect_as_whole({{Op::mean, Op::var}, {.axes = Dims{1}, .min_count = 15, .fill = -1.0}, runtime},
                  doubled(piece_of(x, 1)).where(piece_of(mask, 1)).weighted(piece_of(w, 1)),
                  doubled(x).where(mask).weighted(w));
}

TEST_F(Reduce, StatesAreMergedInRankOrder) {
  const CustomReducer digits{.name = "digits", .source = R"(
    struct State { double value, scale; };
    State init() { return {0, 1}; }
    void merge(State& s, const State& next) { s = {s.value * next.scale + next.value, s.scale * next.scale}; }
    void step(State& s, T x) { merge(s, {double(x), 10}); }
    double finish(const State& s, Index) { return s.value; })"};
  EXPECT_EQ(world.reduce(digits, std::vector{rank + 1}).item<double>(), 1234567);
}

TEST_F(Reduce, RanksMayDifferInLayoutAndTarget) {
  if (rank % 2 == 1 && runs_on(Target::x86_64, host_target())) settings.target = Target::x86_64;
  const std::vector<double> rows{1, 2, 3, 10, 20, 30};
  const std::vector<double> columns{1, 10, 2, 20, 3, 30};
  const View piece =
      rank < 4 ? View(rows.data(), {2, 3}) : View(columns.data(), {3, 2}).transpose();
  const Array sums = world.run({{Op::sum}, {.axes = Dims{0}}, Runtime(settings)}, piece).front();
  EXPECT_THAT(sums.values<double>(), ElementsAre(77, 154, 231));
}

TEST_F(Reduce, OneRankCompilesAndLargeStatesArriveWhole) {
  std::vector<std::int32_t> values(200'000);
  std::iota(values.begin(), values.end(), rank);
  const Traffic traffic(cache);
  const Array sums = world.reduce(Op::sum, View(values.data(), {1, 200'000}), {.axes = Dims{0}});
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; const std::int64_t sum : sums.values<std::int64_t>()) {
    if (sum != 7 * i++ + 21) ++wrong;
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_THAT(of_each_rank(traffic.any()), ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST_F(Reduce, NoValuesAnywhereIsAsInOneProcess) {
  const std::vector<double> none;
  EXPECT_EQ(world.reduce(Op::sum, none).item<double>(), 0);
  EXPECT_THAT(refusal(Op::min, none), HasSubstr(here("ranks 0-6")));
}

TEST_F(Reduce, AResultWithNoElementsNeedsNoKernel) {
  const Array nothing =
      world.reduce(Op::min, View(nullptr, DType::float32, {rank, 0}), {.axes = Dims{0}});
  EXPECT_EQ(nothing.shape(), Dims{0});
  EXPECT_EQ(nothing.dtype(), DType::float32);
  EXPECT_EQ(runtime.statistics().compiles + runtime.statistics().hits, 0U);
}

TEST_F(Reduce, AResultThatIsMissingIsAnErrorEverywhere) {
  EXPECT_THAT(refusal(Op::nanargmax, std::vector<double>{NAN}), HasSubstr("nanargmax"));
}

TEST_F(Reduce, WhatCannotBeMergedIsRefusedBeforeAnyCompile) {
  const std::vector values{1.0, 2.0};
  const CustomReducer gathered{.name = "middle",
                               .source = "double reduce(T* x, Index n) { return x[n / 2]; }",
                               .kind = CustomReducer::Kind::gathered};
  EXPECT_THAT(refusal(Op::median, values), HasSubstr(here("ranks 0-6") + "median needs all"));
  EXPECT_THAT(refusal(Op::nanquantile, values, {.q = 0.5}), HasSubstr("nanquantile needs all"));
  EXPECT_THAT(refusal(gathered, values), HasSubstr("middle needs all"));
  EXPECT_THAT(refusal(Op::sum, values, {.groups = Groups(std::vector{0, 2})}), HasSubstr("groups"));
  EXPECT_THAT(refusal(Reducer(Op::sum).with_windows(Windows(2)), values), HasSubstr("windows"));
  EXPECT_THAT(refusal(Op::sum, values, {.axes = Dims{}}), HasSubstr("no axis is reduced"));
  EXPECT_EQ(runtime.statistics().compiles, 0U);
}

TEST_F(Reduce, RanksThatDisagreeAreShownWhatEachAskedFor) {
  const bool odd = rank == 5;
  const std::vector<double> values(6);
  const View piece(values.data(), {2, 3});
  const auto shows = [](const std::string& most, const std::string& one) {
    return AllOf(HasSubstr("disagree"), HasSubstr(here("ranks 0-4, 6") + most),
                 HasSubstr(here("rank 5") + one));
  };
  EXPECT_THAT(refusal(odd ? Op::min : Op::max, piece), shows("max of", "min of"));
  EXPECT_THAT(refusal(Op::sum, odd ? piece.cast(DType::int64) : piece),
              shows("sum of float64", "sum of int64"));
  EXPECT_THAT(refusal(Op::sum, odd ? piece.transpose() : piece, {.axes = Dims{0}}),
              shows("sum of float64, shape (*, 3)", "sum of float64, shape (*, 2)"));
  EXPECT_THAT(refusal(Op::sum, piece, {.axes = Dims{odd ? 1 : 0}}),
              shows("sum of float64, shape (*, 3)", "sum of float64, shape (2, *)"));
  EXPECT_THAT(refusal(Op::var, piece, {.ddof = odd ? 1.0 : 0.0}), HasSubstr("ddof 1"));
  EXPECT_THAT(refusal(Op::var, piece, {.origin = odd ? 1 : 0}), HasSubstr("origin 1"));
  EXPECT_THAT(refusal(Op::sum, odd ? Input(piece).weighted(piece) : piece), HasSubstr("weighted"));
}

TEST_F(Reduce, WeightsThatFitInTwoWaysOrWouldCancelAreRefused) {
  const std::vector<double> ones(12, 1);
  const auto weighted = [&](std::int64_t columns) {
    return Input(View(ones.data(), {3, columns})).weighted(View(ones.data(), {columns}));
  };
  EXPECT_THAT(refusal(Op::sum, weighted(3), {.axes = Dims{0}}), HasSubstr("two ways"));
  EXPECT_THAT(refusal(Op::mean, weighted(4), {.axes = Dims{0}}), HasSubstr("would cancel"));
}

TEST_F(Reduce, RanksThatComputeOtherValuesAreRefused) {
  const bool odd = rank == 5;
  const std::vector values{2.5, 3.5};
  const View x(values);
  const auto of = [&](const char* formula, const View& y) {
    return Input::expression(formula, {{"x", x}, {"y", y}});
  };
  const View truncated = x.cast(DType::int32).cast(DType::float64);
  EXPECT_THAT(refusal(Op::sum, of(odd ? "x+y" : "x*y", x)),
              AllOf(HasSubstr("x0 + x1"), HasSubstr("x0 * x1")));
  EXPECT_THAT(refusal(Op::sum, of(odd ? "x - y" : "y - x", x)),
              AllOf(HasSubstr("(x: float64, y:"), HasSubstr("(y: float64, x:")));
  EXPECT_THAT(refusal(Op::sum, odd ? of("-x", x) : x), HasSubstr("-x0"));
  EXPECT_THAT(refusal(Op::sum, of("x*y", odd ? x.cast(DType::int8) : x)), HasSubstr("int8"));
  EXPECT_THAT(refusal(Op::sum, odd ? truncated : x), HasSubstr("through int32"));
  EXPECT_THAT(refusal(Op::sum, Input(x).weighted(odd ? truncated : x)), HasSubstr("through int32"));
  EXPECT_THAT(refusal(Op::sum, odd ? Input(x).where(x.cast(DType::boolean)) : x),
              HasSubstr("masked"));

  const auto giving = [](int number) {
    return CustomReducer{.source =
                             "struct State {}; State init() { return {}; } void step(State&, T) {}"
                             "void merge(State&, const State&) {}"
                             "double finish(const State&, Index) { return " +
                             std::to_string(number) + "; }"};
  };
  EXPECT_THAT(refusal(giving(odd ? 1 : 2), x), HasSubstr("disagree"));
}

TEST_F(Reduce, EachReducersOwnOptionsMustAgreeAndCountOnce) {
  const std::vector values{2.0};
  const auto when_one_rank_has = [&](const Reducer& own) {
    return refusal(rank == 5 ? own : Reducer(*own.op()), values);
  };
  const Reducer sum = Op::sum;
  const Reducer var = Op::var;
  EXPECT_THAT(when_one_rank_has(var.with_ddof(1)), HasSubstr("var [ddof 1]"));
  EXPECT_THAT(when_one_rank_has(sum.with_min_count(2)), HasSubstr("min_count 2"));
  EXPECT_THAT(when_one_rank_has(sum.with_fill(3.0)), HasSubstr("fill 3"));
  EXPECT_THAT(when_one_rank_has(sum.with_initial(4.0)), HasSubstr("initial 4"));
  EXPECT_THAT(when_one_rank_has(sum.with_dtype(DType::float32)), HasSubstr("dtype float32"));
  const Reducer scaled = CustomReducer{.source = "struct State {};", .parameters = 1};
  EXPECT_THAT(refusal(scaled.with_parameters({rank == 5 ? 6.0 : 7.0}), values),
              HasSubstr("parameter 6"));

  EXPECT_EQ(world.reduce(sum.with_initial(100.0), values).item<double>(), 114);
  const Array spread =
      rank == 5 ? world.reduce(var.with_ddof(1), values) : world.reduce(var, values, {.ddof = 1});
  EXPECT_EQ(spread.item<double>(), 0);
}

TEST_F(Reduce, RanksMayDifferInHowTheyStoreAndNameTheirValues) {
  const std::vector wide{2.0};
  const std::vector narrow{2.0F};
  const Input piece = rank == 5
                          ? Input::expression("(a)*a", {{"a", View(narrow).cast(DType::float64)}})
                          : Input::expression("x * x", {{"x", wide}});
  EXPECT_EQ(world.reduce(Op::sum, piece).item<double>(), 28);
}

TEST_F(Reduce, EveryRankLearnsWhichResultsAreMissing) {
  const Options options{.groups = Groups::from_labels(std::vector{rank % 2 * 2}, 3),
                        .missing = Missing::mark};
  const Array most = world.reduce(Op::max, std::vector{rank}, options);
  EXPECT_THAT(most.values<int>(), testing::ElementsAre(6, 0, 5));
  ASSERT_NE(most.missing(), nullptr);
  EXPECT_THAT(most.missing()->values<bool>(), testing::ElementsAre(false, true, false));
}

TEST_F(Reduce, ABadArgumentOnOneRankFailsAll) {
  const auto call = [&] {
    world.reduce(Op::sum, std::vector{1.0}, {.axes = Dims{rank == 2 ? 9 : 0}});
  };
  EXPECT_THAT(shared_error(ErrorCode::invalid_axis, call), HasSubstr(here("rank 2")));
}

}  // namespace
}  // namespace kernkeep::test
