// Windows against the oracle, which is given each window as a list of indices.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "reduce/checks.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

Reduction over(const std::vector<Op>& ops, const Windows& windows, const Options& options = {}) {
  std::vector<Reducer> reducers;
  reducers.reserve(ops.size());
  for (const Op op : ops) reducers.push_back(Reducer(op).with_windows(windows));
  return {reducers, options, shared_runtime()};
}

Numbers moving(const Reducer& reducer, const Windows& windows, const Numbers& values,
               const Options& options = {}) {
  return result_of(reducer.with_windows(windows), Field({}, {std::ssize(values)}, values).view(),
                   options);
}

struct Trial {
  Problem problem;
  Index axis;
  Windows windows;
};

Windows draw_windows(Random& random, Index length) {
  if (random.chance(0.15)) return {};
  const Index size = random.chance(0.5) ? random.between(1, 40) : random.edge(1, 2 * length + 2);
  return random.chance(0.6) ? Windows(size) : Windows::centered(size);
}

/// One long line, many short ones, or something between.
Trial draw_trial(Random& random, const Signature& signature) {
  const Index lines = random.pick({1, 1, 1, 2, 5, 16, 19, 40});
  const Index length = random.edge(1, random.pick({30, 600, 3000, 30'000}) / (lines > 5 ? 8 : 1));
  std::vector<Index> lengths{length, lines, random.pick({1, 1, 1, 2})};
  lengths.resize(lines == 1 ? random.between(1, 3) : random.between(2, 3));
  const Index axis = random.between(0, std::ssize(lengths) - 1);
  std::swap(lengths[0], lengths[axis]);
  const Dims shape(lengths);
  const auto layout = [&] {
    return random.chance(0.5) ? Layout{} : draw_layout(random, shape.size());
  };

  const Windows windows = draw_windows(random, length);
  const Index typical = std::min(windows.before(), length) + 1;
  Problem problem{Field(signature.values, shape,
                        random.values(signature.values.stored, product(shape), typical), layout()),
                  {.axes = Dims{axis}, .ddof = random.pick({0.0, 1.0}), .q = {0.25, 0.5, 0.93}}};
  Numbers numbers(product(shape));
  if (signature.masked) {
    for (Number& keep : numbers) keep = random.chance(0.7) ? 1 : 0;
    problem.mask = Field({DType::boolean}, shape, numbers, layout());
  }
  if (signature.weights) {
    for (Number& weight : numbers) weight = random.between(1, 64) / Number{16};
    problem.weights = Field(*signature.weights, shape, numbers, layout());
  }
  if (random.chance(0.3)) problem.options.min_count = random.between(1, typical);
  problem.options.fill = std::int64_t{1};
  problem.options.execution.threads = random.pick({1, 3});
  return {std::move(problem), axis, windows};
}

/// The oracle reads each window anew, so of a long line it checks the ends and a few between.
std::vector<Index> draw_indices(Random& random, Index length) {
  std::set<Index> indices;
  for (Index i = 0; i < std::min<Index>(length, 3); ++i) indices.insert({i, length - 1 - i});
  const Index run = random.between(0, length - 1);
  for (Index i = 0; i < 12; ++i)
    indices.insert({random.between(0, length - 1), (run + i) % length});
  return {indices.begin(), indices.end()};
}

/// Those of `values` that have one of `indices` on an axis of `length`, with `inner` after it.
Numbers at(const Numbers& values, const std::vector<Index>& indices, Index length, Index inner) {
  Numbers chosen;
  for (auto line = values.begin(); line != values.end(); line += length * inner) {
    for (const Index i : indices)
      chosen.insert(chosen.end(), line + i * inner, line + (i + 1) * inner);
  }
  return chosen;
}

void check_trial(Random& random, const std::vector<Op>& ops, Trial trial) {
  auto& [problem, axis, windows] = trial;
  SCOPED_TRACE(fmt::format("windows from -{} to {}\n{}", windows.before(), windows.after(),
                           problem.describe()));
  const Reduction reduction = over(ops, windows, problem.options);
  std::vector<Field> fields;
  std::vector<Output> outputs;
  for (const ResultType& type : reduction.result_types(problem.input())) {
    fields.emplace_back(Format{type.dtype}, type.shape,
                        random.chance(0.7) ? Layout{} : draw_layout(random, type.shape.size()));
    outputs.push_back(fields.back().output());
  }
  reduction.run(problem.input(), outputs);

  const Dims shape = problem.values.shape();
  const Index length = shape[axis];
  const std::vector<Index> indices = draw_indices(random, length);
  Members members;
  for (const Index i : indices) {
    const Index first = i - std::min(i, windows.before());
    members.emplace_back(std::min(i + windows.after() + 1, length) - first);
    std::iota(members.back().begin(), members.back().end(), first);
  }
  problem.group_by(members);
  const Index inner = product(std::span(shape.begin() + axis + 1, shape.end()));
  const std::vector<Prediction> predictions = predict(ops, problem);
  for (std::size_t i = 0; i < ops.size(); ++i) {
    ASSERT_EQ(fields[i].type(), predictions[i].type);
    ASSERT_EQ(predictions[i].mismatch(at(fields[i].values(), indices, length, inner)), "");
    ASSERT_TRUE(fields[i].gaps_are_untouched());
  }
}

/// Returns the loop shapes that the trials took.
std::set<std::string> check_signature(const Signature& signature, std::uint64_t seed, int trials) {
  std::set<std::string> shapes;
  for (int number = 0; number < trials && !testing::Test::HasFailure(); ++number) {
    SCOPED_TRACE(fmt::format("seed {}, trial {}, {}", seed, number, name_of(signature.ops[0])));
    Random random(seed * 100'000 + number);
    Trial trial = draw_trial(random, signature);
    for (const Recipe& recipe :
         over(signature.ops, trial.windows, trial.problem.options).recipes(trial.problem.input())) {
      shapes.insert(recipe.name.substr(recipe.name.rfind("windows")));
    }
    check_trial(random, signature.ops, std::move(trial));
  }
  return shapes;
}

TEST(RandomWindows, FusedOperationsAgreeWithTheOracle) {
  EXPECT_THAT(check_signature({common_ops}, seed_for(1), effort(60, 600)),
              testing::UnorderedElementsAre("windows", "windows-strided"));
}

TEST(RandomWindows, MaskedQuantilesAgreeWithTheOracle) {
  const Signature signature{.ops = {Op::nanquantile}, .values = {DType::float32}, .masked = true};
  EXPECT_THAT(check_signature(signature, seed_for(2), effort(40, 400)),
              testing::UnorderedElementsAre("windows-sorted", "windows-ranked"));
}

TEST(RandomWindows, MediansAgreeWithTheOracle) {
  EXPECT_THAT(check_signature({{Op::median}}, seed_for(3), effort(40, 400)),
              testing::UnorderedElementsAre("windows-sorted", "windows-ranked"));
}

TEST(RandomWindows, OperationsOnEveryTypeAgreeWithTheOracle) {
  for (std::size_t i = 0; i < effort(3U, 24U); ++i) {
    Random random(seed_for(100 + i));
    const DType type = all_types[5 * i % all_types.size()];
    const Signature signature = draw_signature(random, type, i >= effort(2U, 16U));
    EXPECT_FALSE(check_signature(signature, seed_for(100 + i), effort(10, 30)).empty());
  }
}

TEST(Windows, HoldFewerValuesAtTheEnds) {
  const Numbers values{1, 2, 4, 8, 16};
  const auto sums = [&](const Windows& windows, const Options& options = {}) {
    return moving(Op::sum, windows, values, options);
  };
  EXPECT_THAT(sums(Windows(2)), are({1, 3, 6, 12, 24}));
  EXPECT_THAT(sums(Windows::centered(3)), are({3, 7, 14, 28, 24}));
  EXPECT_THAT(sums(Windows::centered(4)), are({3, 7, 15, 30, 28}));
  EXPECT_THAT(sums(Windows()), are({1, 3, 7, 15, 31}));
  EXPECT_THAT(sums(Windows(INT64_MAX)), are({1, 3, 7, 15, 31}));
  EXPECT_THAT(sums(Windows::centered(INT64_MAX)), are({31, 31, 31, 31, 31}));
  EXPECT_THAT(sums(Windows(3), {.min_count = 3}), are({nan, nan, 7, 14, 28}));
  EXPECT_THAT(sums(Windows(3), {.min_count = 2, .fill = -1.0}), are({-1, 3, 7, 14, 28}));
  EXPECT_THAT(moving(Op::sum, Windows(3), {}), are({}));
}

TEST(Windows, ForgetASpikeOnceItHasLeft) {
  for (const Index size : {5, 2500}) {
    for (const double spike : {1e15, inf, nan}) {
      Numbers values(3 * size);
      values[size / 2] = spike;
      const auto results =
          over(common_ops, Windows(size)).run(Field({}, {3 * size}, values).view());
      for (std::size_t i = 0; common_ops[i] != Op::argmax; ++i) {
        const Numbers all = values_of(results[i].view());
        EXPECT_EQ(std::count(all.begin() + size / 2 + size, all.end(), 0), 2 * size - size / 2)
            << name_of(common_ops[i]) << " of " << size << " after " << spike;
      }
    }
  }
}

TEST(Windows, HaveTheSameBitsOnAnyNumberOfThreads) {
  Random random(seed_for(4));
  for (const Dims& shape : {Dims{200'000}, Dims{5'000, 40}}) {
    const Field field({}, shape, random.rough(product(shape)));
    for (const Windows& windows : {Windows(30), Windows::centered(1500), Windows()}) {
      for (const std::vector<Op>& ops : {common_ops, {Op::median}}) {
        const auto bytes_on = [&](const Execution& execution) {
          std::string bytes;
          for (const Array& result :
               over(ops, windows, {.axes = Dims{0}, .execution = execution}).run(field.view())) {
            bytes.append(static_cast<const char*>(result.data()), 8 * result.size());
          }
          return bytes;
        };
        EXPECT_TRUE(bytes_on(on_plain_threads(3)) == bytes_on({.threads = 1})) << windows.before();
      }
    }
  }
}

TEST(Windows, MayDifferWithinAList) {
  const Reducer sum = Op::sum;
  const Reduction both({sum.with_windows(Windows(2)), sum.with_windows(Windows())}, {},
                       shared_runtime());
  const std::vector<Array> results = both.run(Field({}, {3}, {1, 2, 4}).view());
  EXPECT_THAT(values_of(results[0].view()), are({1, 3, 6}));
  EXPECT_THAT(values_of(results[1].view()), are({1, 3, 7}));
}

TEST(Windows, RunTheUsersOwnReducers) {
  const CustomReducer squares{.source = R"(
      struct State { double squares; char ballast[500]; };
      State init() { return {}; }
      void step(State& s, T x) { s.squares += x * x; }
      void merge(State& s, const State& other) { s.squares += other.squares; }
      double finish(const State& s, Index n) { return s.squares + n / 1024.0; })"};
  const CustomReducer rise{.source = "double reduce(T* x, Index n) { return x[n - 1] - x[0]; }",
                           .kind = CustomReducer::Kind::gathered};
  Numbers values(900);
  std::iota(values.begin(), values.end(), 0);
  for (const Windows& windows : {Windows(3), Windows::centered(200)}) {
    Numbers totals;
    Numbers rises;
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Index first = std::max<Index>(i - windows.before(), 0);
      const Index end = std::min(i + windows.after() + 1, std::ssize(values));
      const auto window = std::span(values).subspan(first, end - first);
      totals.push_back(std::inner_product(window.begin(), window.end(), window.begin(),
                                          (end - first) / Number{1024}));
      rises.push_back(end - 1 - first);
    }
    EXPECT_EQ(moving(squares, windows, values), totals);
    EXPECT_EQ(moving(rise, windows, values), rises);
  }
}

TEST(Windows, RefuseWhatHasNoMeaning) {
  const Field matrix({}, {2, 2}, {1, 2, 3, 4});
  const Windows two(2);
  EXPECT_REFUSED(invalid_argument, "at least 1, not 0", Windows(0));
  EXPECT_REFUSED(invalid_argument, "at least 1, not -3", Windows::centered(-3));
  EXPECT_REFUSED(invalid_argument, "one axis, not 2", over({Op::sum}, two, {.axes = Dims{0, 1}}));
  EXPECT_REFUSED(invalid_argument, "combined with groups",
                 over({Op::sum}, two, {.groups = Groups(std::vector<Index>{0, 1})}));
  EXPECT_REFUSED(invalid_argument, "every reducer has windows",
                 Reduction({Op::sum, Reducer(Op::sum).with_windows(two)}));
  EXPECT_REFUSED(invalid_axis, "axis", over({Op::sum}, two).run(Field({}, {}, {1}).view()));
  EXPECT_REFUSED(invalid_argument, "in pieces", over({Op::sum}, two).partial(matrix.view()));
  EXPECT_REFUSED(invalid_argument, "a window has fewer than 2 values for argmax",
                 over(common_ops, two, {.min_count = 2}).run(matrix.view()));
  const Field one({}, {}, {1});
  const View endless = one.view().broadcast_to({Index{1} << 29});
  EXPECT_REFUSED(invalid_argument, "the limit is 2^28", [&] {
    const GuardedMemory memory(std::size_t{8} << 29);
    const Output output(memory.bytes().data(), DType::float64, endless.shape());
    over({Op::median}, Windows()).run(endless, {&output, 1});
  }());
}

}  // namespace
}  // namespace kernkeep::test
