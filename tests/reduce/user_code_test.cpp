// Code that the user writes: expressions and reducers.

#include <fmt/core.h>

#include <cmath>

#include "reduce/checks.hpp"
#include "reduce/oracle/formula.hpp"
#include "support/effort.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

using enum DType;
using Views = std::vector<std::pair<std::string, View>>;

constexpr double six_numbers[] = {3, -1, 4, 1, -5, 9};

/// A formula over `x`, `y` and `z`, which are float64 unless another type is given.
Input over_xyz(const std::string& formula, DType type = float64) {
  const View all = View(six_numbers).cast(type);
  return Input::expression(
      formula,
      {{"x", all.slice(0, {0, 2})}, {"y", all.slice(0, {2, 4})}, {"z", all.slice(0, {4})}});
}

Numbers elements_of(const Input& input) { return result_of(Op::max, input, {.axes = Dims{}}); }
std::vector<Recipe> recipes_of(const Input& input) {
  return reduction_of({Op::sum}).recipes(input);
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Expressions, DrawnAtRandomHaveNumpysTypesAndValues) {
  constexpr Index length = 203;
  for (int trial = 0; trial < effort(1000, 10'000); ++trial) {
    Random random(seed_for(trial));
    std::vector<Field> fields;
    std::vector<Term> names;
    Views views;
    const bool run = trial < effort(24, 400);  // The type alone costs no compile.
    for (const char* name : {"a", "b", "c"}) {
      const DType type = random.pick(all_types);
      const Index size = run ? length : 1;
      const Field& field =
          fields.emplace_back(Format{type}, Dims{size}, random.values(type, size, 9));
      names.push_back({name, type, field.values()});
      views.emplace_back(name, field.view());
    }
    const Term term = draw_term(random, names, 1 + trial % 3);
    SCOPED_TRACE(fmt::format("{} of {}, {}, {}", term.text, name_of(names[0].type),
                             name_of(names[1].type), name_of(names[2].type)));
    const Input input = Input::expression(term.text, views);
    ASSERT_EQ(name_of(input.dtype()), name_of(term.type));
    if (run) {
      ASSERT_THAT(elements_of(input), are(term.values));
    }
  }
}

TEST(Expressions, PutMinusZeroBelowZero) {
  const std::vector<double> x{-0.0, 0.0};
  const Views views{{"x", x}, {"y", View(x).slice(0, {.step = -1})}};
  EXPECT_THAT(elements_of(Input::expression("minimum(x, y)", views)), are({-0.0, -0.0}));
  EXPECT_THAT(elements_of(Input::expression("maximum(x, y)", views)), are({0.0, 0.0}));
}

TEST(Expressions, BindAsPythonDoes) {
  const std::pair<std::string, std::string> pairs[] = {
      {"x + y * z", "x + (y * z)"},     {"x - y - z", "(x - y) - z"},
      {"x / y / z", "(x / y) / z"},     {"-x ** 2 + y * z", "(-(x ** 2)) + (y * z)"},
      {"x | y ^ z", "x | (y ^ z)"},     {"x ^ y & z", "x ^ (y & z)"},
      {"x & y + z", "x & (y + z)"},     {"x < y | z", "x < (y | z)"},
      {"~x * y - z", "((~x) * y) - z"}, {"(x / 2) ** y ** (z / 2)", "(x / 2) ** (y ** (z / 2))"},
  };
  for (const auto& [bare, bracketed] : pairs) {
    const DType type = bare.find("** y") == std::string::npos ? int32 : float64;
    EXPECT_TRUE(recipes_of(over_xyz(bare, type)) == recipes_of(over_xyz(bracketed, type))) << bare;
  }
  EXPECT_FALSE(recipes_of(over_xyz("x - y - z")) == recipes_of(over_xyz("x - (y - z)")));
}

TEST(Expressions, KeepTheirKernelWhateverTheBlanksAndNames) {
  const View view(six_numbers);
  EXPECT_TRUE(recipes_of(Input::expression("(x-y)*x", {{"x", view}, {"y", view}})) ==
              recipes_of(Input::expression(" ( new\t- int_2 )\r\n* new\n",
                                           {{"new", view}, {"int_2", view}})));
}

TEST(Expressions, CallTheMathematicalFunctions) {
  const Numbers values =
      elements_of(over_xyz("exp(x) + 2 * log(y) + 3 * sin(z) + 4 * cos(x) + 5 * tanh(y) + y ** x"));
  for (int i = 0; i < 2; ++i) {
    const auto [x, y, z] = std::tuple(six_numbers[i], six_numbers[2 + i], six_numbers[4 + i]);
    EXPECT_NEAR(static_cast<double>(values[i]),
                std::exp(x) + 2 * std::log(y) + 3 * std::sin(z) + 4 * std::cos(x) +
                    5 * std::tanh(y) + std::pow(y, x),
                1e-13);
  }
}

TEST(Expressions, RaiseIntegersToLiteralPowersWithWrapAround) {
  EXPECT_THAT(elements_of(over_xyz("x ** 5 + y ** 0 + z ** 64", int8)), are({-11, 1}));
  EXPECT_REFUSED(invalid_argument, "exponent", over_xyz("x ** 65", int8));
  EXPECT_REFUSED(invalid_argument, "exponent", over_xyz("x ** -1", int8));
  EXPECT_REFUSED(invalid_argument, "exponent", over_xyz("x ** y", int8));
}

TEST(Expressions, ReadNumbersAsPythonWritesThem) {
  EXPECT_THAT(elements_of(over_xyz("x * 1e2 + y * .5 + z * 2. + 25E-2")), are({292.25, -81.25}));
}

TEST(Expressions, BroadcastAndTakeAMaskAndWeights) {
  const View all(six_numbers);
  const bool keep[] = {true, false, true};
  const Input input = Input::expression(
      "k * (x - y)",
      {{"x", View(six_numbers, {2, 1})}, {"y", all.slice(0, {3})}, {"k", all.select(0, 2)}});
  EXPECT_EQ(input.shape(), (Dims{2, 3}));
  EXPECT_THAT(
      result_of(Op::sum, input.where(keep).weighted(all.slice(0, {0, 3})), {.axes = Dims{1}}),
      are({4 * (3 * 2 + 4 * -6), 4 * (3 * -2 + 4 * -10)}));
}

TEST(Expressions, ThatAreWrongAreRefusedBeforeAnyCompile) {
  for (const char* formula :
       {"",          " ",           "x +",    "(x",        "x)",           "x y",  "x,y",
        "1..2 * x",  "x = y",       "x && y", "x < y < z", "x[0]",         "abs",  "abs()",
        "abs(x, y)", "where(x, y)", "x; y",   "x /* */",   "x\n#define y", "x − y"}) {
    EXPECT_REFUSED(invalid_argument, "", over_xyz(formula)) << formula;
  }
  EXPECT_REFUSED(invalid_argument, "", over_xyz(std::string("x\0+y", 4)));
  EXPECT_REFUSED(invalid_argument, "depth", over_xyz("x + depth"));
  EXPECT_REFUSED(invalid_argument, "erf", over_xyz("erf(x)"));
  EXPECT_REFUSED(invalid_argument, "300", over_xyz("x + 300", int8));
  EXPECT_REFUSED(unsupported_type, "&", over_xyz("x & y"));
  EXPECT_REFUSED(unsupported_type, "bool", over_xyz("x - y", boolean));
  const View six(six_numbers);
  EXPECT_REFUSED(invalid_argument, "twice",
                 Input::expression("twice", {{"twice", six}, {"twice", six}}));
  EXPECT_REFUSED(invalid_argument, "", Input::expression("1", {}));
  EXPECT_REFUSED(invalid_argument, "(4",
                 Input::expression("x + y", {{"x", six}, {"y", View(six_numbers, {4})}}));
}

TEST(Expressions, TakeUpTo32Views) {
  Views views;
  std::string formula = "0";
  const auto add_view = [&] {
    views.emplace_back(fmt::format("v{}", views.size()), View(six_numbers));
    formula += " + " + views.back().first;
  };
  while (views.size() < 32) add_view();
  const Input input = Input::expression(formula, views);
  EXPECT_THAT(
      result_of(Op::sum, input.where(View(six_numbers).cast(boolean)).weighted(six_numbers)),
      are({32 * 133}));
  add_view();
  EXPECT_REFUSED(invalid_argument, "32", Input::expression(formula, views));
}

TEST(Expressions, TakeUpTo1000TermsAnd64Levels) {
  EXPECT_THAT(elements_of(over_xyz("x" + repeat("+x", 499))), are({1500, -500}));
  EXPECT_REFUSED(invalid_argument, "1000", over_xyz("-x" + repeat("+x", 499) + "+x"));
  EXPECT_REFUSED(invalid_argument, "1000", over_xyz("x" + repeat("+x", 1'000'000)));
  EXPECT_THAT(elements_of(over_xyz(repeat("y-(", 64) + "x" + repeat(")", 64))), are({3, -1}));
  EXPECT_EQ(over_xyz(repeat("(", 63) + "x" + repeat(")", 63)).dtype(), float64);
  for (const char* opening : {"(", "-", "abs(", "x**"}) {
    EXPECT_REFUSED(invalid_argument, "64", over_xyz(repeat(opening, 1'000'000) + "x")) << opening;
  }
}

/// The mean distance from `p[0]`, times `p[1]`. Padding states that were stepped would show in
/// `seen`.
CustomReducer mean_distance() {
  return {.name = "mean_distance",
          .source = R"(
    struct State { double total; Index seen; };
    State init() { return {0, 0}; }
    void step(State& s, T x, const double* p) { s.total += fabs(x - p[0]); ++s.seen; }
    void merge(State& s, const State& other) { s.total += other.total; s.seen += other.seen; }
    double finish(const State& s, Index n, const double* p) {
      return s.seen == n ? p[1] * s.total / n : -1;
    }
  )",
          .parameters = 2,
          .skip_nan = true};
}

/// Depends on the order of the values, and destroys them.
CustomReducer by_position() {
  return {.name = "by_position",
          .source = R"(
    std::int64_t reduce(T* values, Index n, const double* p) {
      std::int64_t total = p[0];
      for (Index i = 0; i < n; ++i) {
        total += (i + 1) * std::int64_t(values[i]);
        values[i] = 0;
      }
      return total;
    }
  )",
          .kind = CustomReducer::Kind::gathered,
          .result = int64,
          .parameters = 1};
}

class UserCode : public LoopShapeTest {
 protected:
  /// Random problems whose values are small whole numbers, so that any order of adding is exact.
  static std::vector<Problem> problems(const Signature& signature, double nans) {
    std::vector<Problem> all;
    Random random(seed());
    for (int trial = 0; trial < effort(12, 100); ++trial) {
      Problem problem = draw_problem(random, signature, GetParam(), trial == 0 ? 700'000 : 20'000);
      Numbers values(product(problem.values.shape()));
      for (Number& x : values)
        x = random.chance(nans) ? nan : static_cast<double>(random.between(-99, 99));
      problem.values.assign(values);
      problem.options.min_count = 0;
      problem.options.fill = -7.0;
      all.push_back(std::move(problem));
    }
    return all;
  }
};
KERNKEEP_IN_EVERY_LOOP_SHAPE(UserCode);

TEST_P(UserCode, AMergeableReducerFusesWithBuiltInOnes) {
  for (Problem& problem : problems({.ops = {Op::max}, .values = {float32}, .masked = true}, 0.1)) {
    const auto centre = static_cast<double>(problem.values.shape()[0] % 50);
    problem.options.parameters = {centre, 4};
    Numbers wanted;
    problem.for_each_result([&](std::span<const Sample> samples) {
      double total = 0;
      double count = 0;
      for (const Sample& sample : samples) {
        if (std::isnan(sample.value)) continue;
        total += std::abs(static_cast<double>(sample.value) - centre);
        ++count;
      }
      wanted.push_back(count == 0 ? -7 : 4 * total / count);
    });
    const Reduction fused({Op::max, mean_distance()}, problem.options, shared_runtime());
    ASSERT_EQ(fused.recipes(problem.input()).size(), 1U);
    const std::vector<Array> results = fused.run(problem.input());
    ASSERT_TRUE(match({results[0]}, predict(std::vector{Op::max}, problem))) << problem.describe();
    ASSERT_EQ(values_of(results[1].view()), wanted) << problem.describe();
  }
}

TEST_P(UserCode, AGatheredReducerGetsACopyOfTheValuesInOrder) {
  const Signature signature{.ops = {Op::median}, .values = {int16}, .masked = seed() % 2 == 0};
  for (Problem& problem : problems(signature, 0)) {
    problem.options.parameters = {1000};
    Numbers wanted;
    problem.for_each_result([&](std::span<const Sample> samples) {
      Number total = samples.empty() ? -7 : 1000;
      for (std::size_t i = 0; i < samples.size(); ++i) total += (i + 1) * samples[i].value;
      wanted.push_back(total);
    });
    const Numbers before = problem.values.values();
    ASSERT_EQ(result_of(by_position(), problem.input(), problem.options), wanted)
        << problem.describe();
    ASSERT_EQ(problem.values.values(), before);
  }
}

TEST_P(UserCode, AnExpressionReducesLikeItsValuesWrittenOut) {
  Random random(seed());
  const Index length = length_near(100);
  std::vector<Numbers> rows[3];
  for (int row = 0; row < 37; ++row) {
    const Numbers& x = rows[0].emplace_back(random.rough(length));
    const Numbers& y = rows[1].emplace_back(random.values(int16, length, length));
    Numbers& square = rows[2].emplace_back();
    for (Index i = 0; i < length; ++i) {
      const auto gap =
          static_cast<double>(x[i]) - static_cast<double>(convert(y[i], float64, int16));
      square.push_back(gap * gap);
    }
  }
  const Problem x = arranged(rows[0]);
  const Problem y = arranged(rows[1], {int16, swapped_order});
  const Input input =
      Input::expression("(x - y) * (x - y)", {{"x", x.values.view()}, {"y", y.values.view()}});
  const std::vector ops{Op::sum, Op::argmin};
  EXPECT_TRUE(match(reduction_of(ops, x.options).run(input), predict(ops, arranged(rows[2]))));
}

CustomReducer with_state(const std::string& members) {
  return {.name = "last_bin", .source = "struct State { " + members + R"( };
    State init() { return {}; }
    constexpr int last = sizeof(State::bins) / sizeof(State::bins[0]) - 1;
    void step(State& s, T x) { s.bins[x > 0 ? last : 0] += 1; }
    void merge(State& s, const State& o) { for (int i = 0; i <= last; ++i) s.bins[i] += o.bins[i]; }
    int finish(const State& s, Index) { return s.bins[last]; })"};
}

TEST(CustomReducers, HaveAStateOfUpTo1024BytesOfPlainData) {
  EXPECT_THAT(result_of(with_state("int bins[256];"), six_numbers), are({4}));
  EXPECT_REFUSED(compile_failed, "1024", result_of(with_state("int bins[257];"), six_numbers));
  EXPECT_REFUSED(compile_failed, "plain data",
                 result_of(with_state("int bins[2]; ~State() {}"), six_numbers));
}

TEST(CustomReducers, MayUseTheSameNamesAsEachOther) {
  const Reduction both({mean_distance(), with_state("char bins[3];"), by_position()},
                       {.parameters = {1, 6}}, shared_runtime());
  const std::vector<Array> results = both.run(six_numbers);
  EXPECT_EQ(results[0].item<double>(), 21);
  EXPECT_EQ(results[1].item<double>(), 4);
  EXPECT_EQ(results[2].item<std::int64_t>(), 47);
}

TEST(CustomReducers, ShareTheMathematicalFunctionsWithAnExpression) {
  const CustomReducer first{.source = "double reduce(T* v, Index) { return log(v[0]) + expf(0); }",
                            .kind = CustomReducer::Kind::gathered};
  EXPECT_NEAR(static_cast<double>(result_of(first, over_xyz("exp(x)"))[0]), 4, 1e-14);
}

TEST(CustomReducers, SeeFloat16AsFloatAndHaveTheirResultCast) {
  const CustomReducer scaled{.source =
                                 "static_assert(sizeof(T) == 4);\r\n"
                                 "double reduce(T* v, Index) { return v[0] * 30.5; } // End",
                             .kind = CustomReducer::Kind::gathered,
                             .result = int8};
  const View halves = View(six_numbers).cast(float16);
  EXPECT_THAT(result_of(scaled, halves, {.axes = Dims{}}), are({91, -30, 122, 30, -128, 127}));
  EXPECT_REFUSED(invalid_argument, "group 1",
                 result_of(scaled, halves, {.groups = Groups(std::vector{0, 2, 2})}));
}

TEST(CustomReducers, WithAMistakeGetClangsMessageAtTheirOwnLine) {
  CustomReducer broken = mean_distance();
  broken.source.replace(broken.source.find("fabs(x"), 6, "fabs(why");
  const Options options{.parameters = {0, 1}};
  EXPECT_REFUSED(compile_failed, "mean_distance:4:", result_of(broken, six_numbers, options));
  EXPECT_REFUSED(compile_failed, "undeclared identifier 'why'",
                 result_of(broken, six_numbers, options));
  const CustomReducer gathered{.name = "second",
                               .source = "double reduce(T* v, Index n) {\n  return v[n - 1]\n}",
                               .kind = CustomReducer::Kind::gathered};
  EXPECT_REFUSED(compile_failed, "second:2:18: error: expected ';'",
                 result_of(gathered, six_numbers));
  EXPECT_REFUSED(compile_failed, "init",
                 result_of(CustomReducer{.source = "struct State {};"}, six_numbers));
}

TEST(CustomReducers, AreCheckedBeforeAnyCompile) {
  EXPECT_REFUSED(invalid_argument, "parameters",
                 result_of(mean_distance(), six_numbers, {.parameters = {1}}));
  EXPECT_REFUSED(invalid_argument, "weights",
                 result_of(with_state(""), Input(six_numbers).weighted(six_numbers)));
}

TEST(CustomReducers, MayHaveAnyName) {
  for (const std::string& name : {std::string(), "../a\"\n#error é" + repeat("x", 300)}) {
    CustomReducer reducer = with_state("int bins[2];");
    reducer.name = name;
    EXPECT_THAT(result_of(reducer, six_numbers), are({4})) << name;
  }
}

TEST(CustomReducers, ReadNanForAParameterThatTheyDidNotDeclare) {
  const CustomReducer forgetful{
      .name = "forgetful",
      .source = "double reduce(T*, Index, const double* p) { return p[1]; }",
      .kind = CustomReducer::Kind::gathered};
  EXPECT_TRUE(std::isnan(result_of(forgetful, six_numbers).front()));
  EXPECT_THAT(result_of(forgetful, six_numbers, {.parameters = {1, 2}}), are({2}));
}

TEST(CustomReducers, AreCachedByTheirSourceAndNotTheirParameters) {
  const Scratch scratch;
  const auto run = [&](const CustomReducer& reducer, double first) {
    const Runtime runtime({.cache_dir = scratch.path()});
    const Array result = reduce(reducer, six_numbers, {.parameters = {first}}, runtime);
    return std::pair(result.item<std::int64_t>(), runtime.statistics().compiles);
  };
  CustomReducer reducer = by_position();
  EXPECT_THAT(run(reducer, 0), testing::Pair(46, 1));
  EXPECT_THAT(run(reducer, 100), testing::Pair(146, 0));
  reducer.source.replace(reducer.source.find("i + 1"), 5, "i + 2");
  EXPECT_THAT(run(reducer, 0), testing::Pair(57, 1));
}

}  // namespace
}  // namespace kernkeep::test
