// Groups from labels, against the oracle: of any number, order and rank, whole and in pieces.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using Indices = std::vector<Index>;

/// In runs of any length, with any share of positions in no group, and often one label for most.
Numbers draw_labels(Random& random, Index size, Index count) {
  const auto longest = random.pick<Index>({1, 1, 5, 200, 6000});
  const double unlabelled = random.pick({0.0, 0.1, 0.9});
  const double favoured = random.pick({0.0, 0.8});
  Numbers labels;
  while (std::ssize(labels) < size) {
    Index label = random.chance(favoured) ? count - 1 : random.between(0, count - 1);
    if (random.chance(unlabelled)) label = -random.between(1, 3);
    labels.insert(labels.end(), random.between(1, longest), static_cast<Number>(label));
  }
  labels.resize(size);
  return labels;
}

/// A problem with its labels, which lie along one to three of its axes.
struct Labelled {
  Labelled(Random& random, const Signature& signature, Index size)
      : count(random.pick<Index>({1, 12, 17, 130, 1100})),
        shape(draw_shape(random, size)),
        problem{Field(signature.values, shape, draw_layout(random, shape.size())),
                {.axes = axes, .keepdims = random.chance(0.3), .fill = Index{1}}},
        labels({random.pick({DType::int16, DType::int64})}, lengths,
               draw_labels(random, product(lengths), count), draw_layout(random, lengths.size())) {
    problem.values.assign(random.values(signature.values.stored, product(shape), 100));
    problem.label(labels, count);
    Numbers numbers(product(shape));
    if (signature.masked) {
      for (Number& keep : numbers) keep = random.chance(0.8) ? 1 : 0;
      problem.mask = companion(random, {DType::boolean}, numbers);
    }
    if (signature.weights) {
      for (Number& weight : numbers) weight = random.uniform(0.01, 4);
      problem.weights = companion(random, *signature.weights, numbers);
    }
  }

  Dims draw_shape(Random& random, Index size) {
    const auto layers =
        count > 200 ? random.pick<Index>({1, 7}) : random.pick<Index>({1, 1, 3, 7, 35, 260});
    std::vector<std::pair<Index, bool>> all{{layers, false}};
    size = std::max<Index>(size / layers, 1);
    for (int extra = random.pick({0, 0, 1, 2}); extra > 0; --extra) {
      all.emplace_back(random.edge(1, std::min<Index>(size, 40)), true);
      size /= all.back().first;
    }
    all.emplace_back(random.between(size / 2, size), true);
    if (random.chance(0.2)) all.emplace_back(2, false);
    random.shuffle(all);
    Dims result;
    for (const auto& [length, is_labelled] : all) {
      if (is_labelled) axes.push_back(std::ssize(result));
      if (is_labelled) lengths.push_back(length);
      result.push_back(length);
    }
    return result;
  }

  Field companion(Random& random, const Format& format, const Numbers& numbers) const {
    Layout layout = draw_layout(random, shape.size());
    if (random.chance(0.5)) layout.steps[random.between(0, std::ssize(shape) - 1)] = 0;
    return {format, shape, numbers, layout};
  }

  Index count;
  Dims axes;
  Dims lengths;
  Dims shape;
  Problem problem;
  Field labels;
};

/// Cuts the first labelled axis at random, and gives each piece groups of its own labels.
std::vector<Array> run_in_pieces(Random& random, const std::vector<Op>& ops,
                                 const Labelled& whole) {
  const Problem& problem = whole.problem;
  const Index length = whole.lengths[0];
  std::vector<Array> states;
  for (Index first = 0; first < length || states.empty();) {
    const Slice range{first, first + random.between(0, length - first)};
    const auto cut = [&](const Field& field) { return field.view().slice(whole.axes[0], range); };
    Input piece(cut(problem.values));
    if (problem.mask) piece = piece.where(cut(*problem.mask));
    if (problem.weights) piece = piece.weighted(cut(*problem.weights));
    Options options = problem.options;
    options.groups = Groups::from_labels(whole.labels.view().slice(0, range), whole.count);
    const Index position = first == 0 ? 0 : first * (product(whole.lengths) / length);
    states.push_back(reduction_of(ops, options).partial(piece, position));
    first = *range.stop;
  }
  std::vector<View> views;
  views.reserve(states.size());
  for (const Array& each : states) views.push_back(each.view());
  const Reduction reduction = reduction_of(ops, problem.options);
  return reduction.finish(problem.input(), reduction.merge(problem.input(), views).view());
}

void check_random_labels(const Signature& signature, std::uint64_t seed, int trials) {
  const bool mergeable = std::ranges::none_of(signature.ops, is_order_statistic);
  for (int trial = 0; trial < trials; ++trial) {
    Random random(seed_for(seed) * 100'000 + trial);
    const Labelled drawn(random, signature, random.pick<Index>({40, 600, 3000, 9000}));
    const Problem& problem = drawn.problem;
    SCOPED_TRACE(fmt::format("trial {}\n{}", trial, problem.describe()));
    const std::vector<Prediction> predictions = predict(signature.ops, problem);
    ASSERT_TRUE(
        match(reduction_of(signature.ops, problem.options).run(problem.input()), predictions));
    if (mergeable) {
      ASSERT_TRUE(match(run_in_pieces(random, signature.ops, drawn), predictions)) << "in pieces";
    }
  }
}

TEST(RandomLabels, FusedOperationsAgreeWithTheOracleWholeAndInPieces) {
  check_random_labels({common_ops}, 1, effort(40, 500));
}

TEST(RandomLabels, MaskedNanSkippingOperationsAgreeWithTheOracleWholeAndInPieces) {
  check_random_labels({.ops = {Op::nansum, Op::nanprod, Op::nanstd, Op::nanargmin, Op::count},
                       .values = {DType::float32},
                       .masked = true},
                      2, effort(30, 300));
}

TEST(RandomLabels, WeightedOperationsAgreeWithTheOracleWholeAndInPieces) {
  check_random_labels({.ops = {Op::nanmean, Op::nanstd},
                       .values = {DType::float16, swapped_order},
                       .weights = Format{DType::float32}},
                      3, effort(30, 300));
}

TEST(RandomLabels, OrderStatisticsBesideMergeableOperationsAgreeWithTheOracle) {
  Signature signature{common_ops};
  signature.ops.push_back(Op::median);
  check_random_labels(signature, 4, effort(25, 300));
}

TEST(RandomLabels, EveryOperationAndTypeAgreesWithTheOracle) {
  for (std::size_t i = 0; i < effort<std::size_t>(2, 2 * all_types.size()); ++i) {
    Random random(seed_for(50 + i));
    const DType type = all_types[(7 * i + 3) % all_types.size()];
    const Signature signature = draw_signature(random, type, false);
    for (int trial = 0; trial < 12; ++trial) {
      const std::string_view shape = label_shapes[(i + i / all_types.size()) % 2];
      ASSERT_TRUE(agrees_with_oracle(signature.ops, draw_problem(random, signature, shape, 6000)));
    }
  }
}

TEST(Labels, OfSeveralChunksAreAccurateAndGiveTheSameBitsOnAnyThreads) {
  constexpr Index length = 290'000;
  Random random(seed_for(5));
  const Numbers rough = random.rough(length);
  const Field labels({DType::int8}, {length}, draw_labels(random, length, 3));
  Problem problem{Field({}, {length}, rough), {.fill = Index{1}}};
  problem.label(labels, 3);
  EXPECT_TRUE(agrees_with_oracle(common_ops, problem));

  const View stack = problem.values.view().broadcast_to({7, length});
  const Numbers alone = results_of(common_ops, problem.input(), problem.options)[5];
  EXPECT_THAT(std::span(results_of(common_ops, stack, problem.options)[5]).last(3),
              testing::ElementsAreArray(alone));
  for (const View& values : {problem.values.view(), stack}) {
    std::set<std::uint64_t> prints;
    for (const int threads : {1, 2, 5}) {
      problem.options.execution = on_plain_threads(threads);
      prints.insert(fingerprint(reduction_of(common_ops, problem.options).run(values)));
    }
    EXPECT_EQ(prints.size(), 1U);
  }
}

TEST(Labels, OfWhichThreadsShareOutTheGroupsGiveTheSameBitsAndTheSameRefusal) {
  constexpr Index count = 100'003;
  constexpr Index length = 600'000;
  Random random(seed_for(6));
  Indices labels(length);
  std::vector<double> values(length);
  for (Index i = 0; i < length; ++i) {
    // Every group, and then a few that are flushed and merged often, some of the time in runs.
    const Index often = (i < length / 2 ? i / 100 : random.between(0, 30)) % 31 * 3333;
    labels[i] = i < count ? i : often;
    values[i] = random.uniform(-1, 3);
  }
  Options options{.groups = Groups::from_labels(labels)};
  std::set<std::uint64_t> prints;
  for (const int threads : {1, 2, 5}) {
    options.execution = on_plain_threads(threads);
    prints.insert(fingerprint(reduction_of(common_ops, options).run(values)));
  }
  EXPECT_EQ(prints.size(), 1U);

  labels[40'001] = labels[90'001] = -1;
  options.groups = Groups::from_labels(labels);
  EXPECT_REFUSED(invalid_argument, "group 40001 has no values",
                 results_of(common_ops, values, options));
}

// The two take different values, so their records fill up at different times.
TEST(Labels, GiveTheSameBitsAloneAndBesideAnOperationThatKeepsNan) {
  constexpr Index length = 50'000;
  Random random(seed_for(7));
  Indices labels(length);
  std::vector<double> values(length);
  for (Index i = 0; i < length; ++i) {
    labels[i] = random.between(-1, 4);
    values[i] = labels[i] == 0 && random.chance(0.3) ? std::nan("") : random.uniform(-1, 3);
  }
  const Options options{.groups = Groups::from_labels(labels)};
  const std::vector ops{Op::nanvar, Op::mean};
  const std::vector<Array> fused = reduction_of(ops, options).run(values);
  for (std::size_t i = 0; i < ops.size(); ++i)
    EXPECT_EQ(fingerprint(reduction_of({ops[i]}, options).run(values)), fingerprint({fused[i]}));
}

TEST(Labels, KeepSmallValuesThatEachRoundAwayBesideALargeOne) {
  constexpr Index length = 4000;
  Indices labels(length);
  for (Index i = 0; i < length; ++i) labels[i] = i % 2;
  std::vector<double> values(length, 0x1p-54);
  values[0] = 1;
  values[1] = std::numeric_limits<double>::infinity();
  const Numbers sums = results_of(common_ops, values, {.groups = Groups::from_labels(labels)})[0];
  EXPECT_EQ(sums, (Numbers{1 + 1999 * 0x1p-54, values[1]}));
}

TEST(Labels, WidenAsHigherOnesComeAndOutliveTheCallersCopy) {
  constexpr Index count = 70'000;
  Indices labels(2 * count);
  std::vector<double> values(labels.size());
  for (Index i = 0; i < 2 * count; ++i) {
    const Index label = i < count ? i : (i * 7919) % count;
    labels[i] = i == 1 ? -5'000'000'000 : label;
    values[i] = static_cast<double>(labels[i]);
  }
  const Groups groups = Groups::from_labels(labels);
  std::ranges::fill(labels, 0);
  ASSERT_EQ(groups.size(), count);
  Numbers expected(count);
  for (Index label = 0; label < count; ++label) expected[label] = 2.0L * label;
  expected[1] = 1;
  EXPECT_EQ(results_of(common_ops, values, {.groups = groups})[0], expected);
  EXPECT_EQ(groups.members(0), (Indices{0, count}));
}

TEST(Labels, TakeExpressionsAndTheUsersOwnReducerOfAnySize) {
  constexpr Index length = 5000;
  std::vector<double> x(length);
  std::iota(x.begin(), x.end(), 0.0);
  Indices labels(length);
  Numbers expected(18);
  for (Index i = 0; i < length; ++i) {
    const Index scattered = i % 4 == 0 ? i % 18 : 17;
    labels[i] = i < 300 ? 2 : scattered;
    expected[labels[i]] += 2 * x[i] + 3;
  }
  for (const int words : {1, 100}) {
    const CustomReducer total{.source = fmt::format(R"(
      struct State {{ double part[{0}]; }};
      State init() {{ return {{}}; }}
      void step(State& s, T x, const double* p) {{ s.part[Index(x) % {0}] += x + p[0]; }}
      void merge(State& s, const State& o) {{ for (int i = 0; i < {0}; ++i) s.part[i] += o.part[i]; }}
      double finish(const State& s, Index) {{
        double sum = 0;
        for (double part : s.part) sum += part;
        return sum;
      }})",
                                                    words),
                              .parameters = 1};
    const Options options{.groups = Groups::from_labels(labels), .fill = 0.0, .parameters = {3}};
    EXPECT_THAT(result_of(total, Input::expression("2 * x", {{"x", x}}), options), are(expected));
  }
}

TEST(Labels, NameTheFirstGroupThatHasNoResult) {
  Indices labels(40);
  std::iota(labels.begin(), labels.end(), 0);
  labels[21] = labels[35] = -1;
  const std::vector<double> values(40);
  const Options options{.groups = Groups::from_labels(labels)};
  for (const View& view : {View(values), View(values).broadcast_to({8, 40})}) {
    EXPECT_REFUSED(invalid_argument, "group 21 has no values",
                   results_of(common_ops, view, options));
  }
}

TEST(Labels, OfSeveralAxesAreRefusedWhereTheyDoNotFit) {
  Indices labels{0, 1, 0, 2, 2, 1};
  const std::vector<double> values(12);
  const View field(values.data(), {2, 2, 3});
  const Groups regions = Groups::from_labels(View(labels.data(), {2, 3}));
  const auto along = [&](const std::optional<Dims>& axes) {
    return reduction_of(common_ops, {.axes = axes, .groups = regions}).result_types(field)[0].shape;
  };
  EXPECT_EQ(along({}), (Dims{2, 3}));
  EXPECT_EQ(along(Dims{0, -1}), (Dims{3, 2}));
  EXPECT_REFUSED(invalid_argument, "labels has shape (2, 3)", along(Dims{0, 1}));
  EXPECT_REFUSED(invalid_argument, "must ascend", along(Dims{2, 1}));
  EXPECT_REFUSED(invalid_argument, "the 2 axes of their labels", along(Dims{2}));
  EXPECT_REFUSED(invalid_argument, "labels[1, 0] is 2",
                 Groups::from_labels(View(labels.data(), {2, 3}), 2));
  EXPECT_REFUSED(invalid_argument, "one axis or more",
                 Groups::from_labels(View(labels.data(), {})));
}

}  // namespace
}  // namespace kernkeep::test
