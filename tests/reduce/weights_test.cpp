// The error bounds of weighted reductions, with weights of very different sizes.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

std::vector<Op> weighted_ops() { return {Op::sum, Op::mean, Op::var, Op::std}; }

struct Row {
  Numbers values;
  Numbers weights;
};

/// Weights from 1e-30 to 1e30. In most rows a value is further out the less it weighs, so that
/// the lightest matter to the variance as much as the heaviest.
Row draw_row(Random& random, Index length) {
  const double centre = random.pick({0.0, 1.0, -3e9, 1e15});
  const double reach = random.pick({0.0, 0.25, 0.5, 0.5, 1.0});
  const double scale = random.pick({1.0, 1e-7, std::abs(centre) * 1e-16});
  std::vector<double> decades(length);
  const bool extremes_only = random.chance(0.3);
  for (double& decade : decades) {
    decade = extremes_only ? random.pick({0.0, 59.5, 60.0, 60.0}) : random.uniform(0, 60);
  }
  if (random.chance(0.6)) std::ranges::sort(decades);
  if (random.chance(0.5)) std::ranges::reverse(decades);
  Row row;
  for (const double decade : decades) {
    row.values.push_back(centre + scale * random.uniform(-1, 1) * std::pow(10.0, reach * decade));
    row.weights.push_back(random.chance(0.02) ? 0 : std::pow(10.0, 30 - decade));
  }
  return row;
}

Problem problem_of(const Row& row) {
  const Dims shape{std::ssize(row.values)};
  return {.values = Field({}, shape, row.values), .weights = Field({}, shape, row.weights)};
}

class Weights : public LoopShapeTest {
 protected:
  static Problem arranged_with_weights(const std::vector<Row>& rows) {
    std::vector<Numbers> values;
    std::vector<Numbers> weights;
    for (const Row& row : rows) {
      values.push_back(row.values);
      weights.push_back(row.weights);
    }
    Problem problem = arranged(values);
    problem.weights = arranged(weights).values;
    return problem;
  }
};
KERNKEEP_IN_EVERY_LOOP_SHAPE(Weights);

TEST_P(Weights, ThatSpanSixtyDecadesKeepTheErrorBounds) {
  Random random(seed());
  for (const Index wanted : {2, 3, 5, 17, 70, 600}) {
    std::vector<Row> rows(32);
    for (Row& row : rows) row = draw_row(random, length_near(wanted));
    EXPECT_TRUE(agrees_with_oracle(weighted_ops(), arranged_with_weights(rows)));
  }
}

TEST(WeightsBelowZero, GiveNanOnlyIfTheySumToZero) {
  const std::vector<double> values{1, 2, 4};
  const auto results = [&](const std::vector<double>& weights) {
    return results_of({Op::mean, Op::exact_mean, Op::var, Op::nanstd},
                      Input(values).weighted(weights), {});
  };
  for (const Numbers& result : results({1, 1, -2})) EXPECT_TRUE(std::isnan(result[0]));
  EXPECT_THAT(results({-1, -1, -2})[2], are({1.6875}));
  EXPECT_EQ(results({-1, -1, -2}), results({1, 1, 2}));
}

TEST(WeightsBelowZero, LoseTheirDegreesOfFreedomAsTheFormulaSays) {
  const std::vector<double> values{1, 2, 4};
  const std::vector<double> weights{-1, -1, -2};
  EXPECT_THAT(results_of({Op::var}, Input(values).weighted(weights), {.ddof = 4})[0],
              are({-6.75 / (-4 - 4)}));
}

TEST(WeightsOfFewerAxes, AreRefusedIfTheyFitInTwoWaysOrWouldCancel) {
  const std::vector<double> values{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const std::vector<double> weights{1, 2, 5, 1};
  const auto down = [&](const std::vector<Op>& ops, Index columns, const Dims& shape) {
    return results_of(ops, Input({values.data(), {3, columns}}).weighted({weights.data(), shape}),
                      {.axes = Dims{0}});
  };
  for (const std::vector<Op>& ops : {std::vector{Op::sum}, {Op::mean, Op::sum}, {Op::mean}}) {
    EXPECT_REFUSED(invalid_argument,
                   "shape (3, 1) to weight the reduced axes (0,), or the shape (1, 3)",
                   down(ops, 3, {3}));
  }
  for (const Op op : {Op::mean, Op::nanvar, Op::exact_mean}) {
    EXPECT_REFUSED(invalid_argument, "cancel out of " + std::string(name_of(op)),
                   down({Op::sum, op}, 4, {4}));
  }
  const Input rows = Input({values.data(), {3, 4}}).weighted(weights);
  EXPECT_REFUSED(invalid_argument, "cancel",
                 result_of(Reducer(Op::mean).with_windows(Windows(2)), rows, {.axes = Dims{0}}));
  EXPECT_REFUSED(invalid_argument, "cancel",
                 result_of(Op::mean, rows, {.axes = Dims{0}, .groups = Groups(std::vector{0, 3})}));

  EXPECT_THAT(down(weighted_ops(), 3, {3, 1})[1], are({5.5, 6.5, 7.5}));
  EXPECT_THAT(down(weighted_ops(), 3, {1, 3})[0], are({12, 30, 90}));
  EXPECT_THAT(down(weighted_ops(), 3, {})[1], are({4, 5, 6}));
  EXPECT_THAT(down({Op::sum}, 4, {4})[0], are({15, 36, 105, 24}));
}

TEST(WeightedVariance, OfALightOutlierIsRightInEveryOrder) {
  const Row row{{1.5e31, 1, 2}, {4.444444444444444e-63, 0.1, 1}};
  std::array order{0, 1, 2};
  do {
    std::vector<double> values;
    std::vector<double> weights;
    for (const int i : order) {
      values.push_back(static_cast<double>(row.values[i]));
      weights.push_back(static_cast<double>(row.weights[i]));
    }
    const Number variance = results_of(weighted_ops(), Input(values).weighted(weights))[2][0];
    EXPECT_NEAR(static_cast<double>(variance), 120.0 / 121, 1e-15);
  } while (std::ranges::next_permutation(order).found);
}

TEST(WeightedVariance, CountsManyWeightsThatEachRoundAwayBesideTheFirst) {
  Row row{Numbers(65'536, 0), Numbers(65'536, 0x1.fp-53)};
  for (Index i = 0; i < 32; ++i) {
    row.values[i] = i < 16 ? -1 : 1;
    row.weights[i] = 1;
  }
  EXPECT_TRUE(agrees_with_oracle(weighted_ops(), problem_of(row)));
}

TEST(WeightedVariance, KeepsItsBoundThroughStatesMergedInAnyOrder) {
  Random random(seed_for(0));
  const Reduction reduction = reduction_of(weighted_ops());
  for (int trial = 0; trial < 200; ++trial) {
    const Index length = random.between(2, 60);
    const Problem whole = problem_of(draw_row(random, length));
    std::vector<Array> states;
    for (Index first = 0; first < length;) {
      const Slice part{first, first + random.between(0, 5)};
      states.push_back(reduction.partial(Input(whole.values.view().slice(0, part))
                                             .weighted(whole.weights->view().slice(0, part))));
      first = *part.stop;
    }
    while (states.size() > 1) {
      random.shuffle(states);
      states[0] =
          reduction.merge(whole.input(), std::array{states[0].view(), states.back().view()});
      states.pop_back();
    }
    ASSERT_TRUE(
        match(reduction.finish(whole.input(), states[0].view()), predict(weighted_ops(), whole)))
        << "trial " << trial;
  }
}

TEST(WeightedVariance, IsNotNegativeWhereItsSquaresUnderflow) {
  Random random(seed_for(1));
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> values(random.between(2, 40));
    std::vector<double> weights;
    for (double& value : values) {
      value = 1 + static_cast<double>(random.between(0, 1)) * 0x1p-52;
      weights.push_back(random.uniform(0, 1) * 0x1p-970);
    }
    ASSERT_GE(results_of(weighted_ops(), Input(values).weighted(weights))[2][0], 0);
  }
}

}  // namespace
}  // namespace kernkeep::test
