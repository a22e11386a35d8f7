// Exact sums and means, bit for bit against the oracle's expansions.

#include <algorithm>
#include <cmath>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using enum DType;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a test may end if this cannot be made.
const std::vector<Op> exact_ops{Op::exact_sum, Op::exact_nanmean};
constexpr double most = std::numeric_limits<double>::max();
constexpr double least = std::numeric_limits<double>::denorm_min();

struct Exponents {
  Index least;
  Index most;
};

Exponents exponents_of(DType type) {
  if (type == float64) return {-1074, 1023};
  if (type == float32) return {-149, 127};
  if (type == float16) return {-24, 15};
  return {0, 8 * static_cast<Index>(size_of(type)) - (is_signed(type) ? 2 : 1)};
}

Number draw_value(Random& random, DType type, Exponents range) {
  const Number fraction =
      random.chance(0.2) ? 1 : 1 + std::ldexp(static_cast<Number>(random.bits() >> 1), -63);
  const Number size =
      std::min(std::ldexp(fraction, static_cast<int>(random.between(range.least, range.most))),
               highest(type));
  const Number value = !is_unsigned(type) && random.chance(0.5) ? -size : size;
  return is_float(type) ? round_to(value, type) : std::trunc(value);
}

/// Values from a narrow, a wide or the whole range of exponents. In most rows all but a few cancel,
/// so that the result shows any bit that is lost on the way.
Numbers draw_row(Random& random, DType type, Index length) {
  const Exponents all = exponents_of(type);
  const Index width = std::min(random.pick<Index>({0, 8, 45, 120, 3000}), all.most - all.least);
  const Index first =
      random.pick({all.least, all.most - width, random.between(all.least, all.most - width)});
  const bool cancels = !is_unsigned(type) && random.chance(0.7);
  const bool one_sign = random.chance(0.3);
  Numbers row;
  for (Index rare = std::min(random.between(0, 3), length); rare > 0; --rare) {
    row.push_back(draw_value(random, type, all));
  }
  while (std::ssize(row) < length) {
    const Number value = draw_value(random, type, {first, first + width});
    row.push_back(one_sign ? std::abs(value) : value);
    if (cancels && std::ssize(row) < length) row.push_back(-value);
  }
  random.shuffle(row);
  if (random.chance(0.3)) std::ranges::sort(row);
  if (is_float(type) && random.chance(0.15)) {
    row[random.between(0, length - 1)] = random.pick({nan, inf, -inf});
  }
  return row;
}

std::vector<Numbers> draw_rows(Random& random, DType type, Index length) {
  std::vector<Numbers> rows(21);
  for (Numbers& row : rows) row = draw_row(random, type, length);
  return rows;
}

/// The sum and the NaN-skipping mean.
Numbers exactly(const auto& values) {
  const std::vector<Numbers> results = results_of(exact_ops, values);
  return {results[0][0], results[1][0]};
}

Numbers exactly(std::initializer_list<double> values) { return exactly(std::vector(values)); }

using ExactSums = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(ExactSums);

TEST_P(ExactSums, AreTheTrueResultOverAllExponentsAndUnderCancellation) {
  Random random(seed());
  for (int trial = 0; trial < effort(12, 150); ++trial) {
    const Index length = length_near(random.pick<Index>({2, 5, 30, 100, 300, 1500}));
    ASSERT_TRUE(agrees_with_oracle(exact_ops, arranged(draw_rows(random, float64, length))));
  }
}

TEST_P(ExactSums, OfOtherTypesAndWithWeightsAreTheTrueResult) {
  const std::array types{float32, int64, float64, float16, uint64, float32};
  const std::size_t turn = std::ranges::find(loop_shapes, GetParam()) - loop_shapes.begin();
  Random random(seed());
  for (std::size_t i = turn; i < turn + effort(1U, 3U); ++i) {
    const DType type = types[i % types.size()];
    for (int trial = 0; trial < effort(6, 30); ++trial) {
      const Index length = length_near(random.pick<Index>({2, 5, 30, 300}));
      Problem problem = arranged(draw_rows(random, type, length), {type});
      if (i % 3 == 2) problem.weights = arranged(draw_rows(random, type, length), {type}).values;
      ASSERT_TRUE(agrees_with_oracle(exact_ops, problem));
    }
  }
}

TEST(ExactSum, SurvivesTotalsThatOverflowOnTheWay) {
  EXPECT_THAT(exactly({most, most, least, -most, -most}), are({least, 0}));
  EXPECT_THAT(exactly({most, most, most, most}), are({inf, most}));
  EXPECT_THAT(exactly({-most, -0x1p970}), are({-inf, -0x1p1023}));
  EXPECT_THAT(exactly({most, 0x1p970, -least, 0}), are({most, most / 4}));
}

TEST(ExactSum, RoundsTiesToEvenAndSeesTheSmallestExcess) {
  EXPECT_THAT(exactly({1, 0x1p-53}), are({1, 0.5}));
  EXPECT_THAT(exactly({1, 0x1p-53, least, 0}), are({1 + 0x1p-52, 0.25 + 0x1p-54}));
  EXPECT_THAT(exactly({1 + 0x1p-52, 0x1p-53}), are({1 + 0x1p-51, 0.5 + 0x1p-52}));
  EXPECT_THAT(exactly({3 * least, 0}), are({3 * least, 2 * least}));
  EXPECT_THAT(exactly({-least, 0}), are({-least, -0.0}));
}

TEST(ExactSum, RoundsOnceToANarrowType) {
  // By way of float64, this would first become a tie and then go down.
  EXPECT_THAT(exactly(std::vector{1.0F, 0x1p-24F, 0x1p-100F, 0.0F}),
              are({1 + 0x1p-23, 0.25 + 0x1p-25}));
}

TEST(ExactSum, FollowsIeeeForZerosInfinitiesAndNan) {
  EXPECT_THAT(exactly({-0.0, -0.0}), are({-0.0, -0.0}));
  EXPECT_THAT(exactly({-0.0, 0.0}), are({0, 0}));
  EXPECT_THAT(exactly({-1, 1}), are({0, 0}));
  EXPECT_THAT(exactly({-0.0, nan}), are({nan, -0.0}));
  EXPECT_THAT(exactly({-most, -most, inf}), are({inf, inf}));
  EXPECT_THAT(exactly({inf, -inf}), are({nan, nan}));
  EXPECT_THAT(exactly({}), are({0, nan}));
}

TEST(ExactSum, OfIntegersNeitherWrapsNorRoundsThem) {
  EXPECT_THAT(exactly(std::vector{INT64_MAX, INT64_MAX}), are({0x1p64, 0x1p63}));
  EXPECT_THAT(exactly(std::vector{INT64_MAX, 3 - INT64_MAX}), are({3, 1.5}));
}

// Every digit, and each half of the front, gets more than its word can hold without a carry.
TEST(ExactSum, CarriesInLongRowsOfOneSign) {
  for (const double value : {0x1.fffffffffffffp19, -0x1.fffffffffffffp22, 0x1.fffffffffffffp-1}) {
    for (const bool beside_outliers : {false, true}) {
      std::vector<double> values(1 << 20, value);
      for (std::size_t i = 0; beside_outliers && i < values.size(); i += 64) {
        values[i] = i % 128 == 0 ? 1e300 : -1e300;
        values[i + 16] = i % 128 == 0 ? 1e-300 : -1e-300;
      }
      const auto count = static_cast<double>(std::ranges::count(values, value));
      EXPECT_THAT(exactly(values), are({value * count, value * count * 0x1p-20}));
    }
  }
}

TEST(ExactSum, HasTheSameBitsForAnyPiecesMergedInAnyOrder) {
  Random random(seed_for(20));
  const Reduction reduction = reduction_of(exact_ops);
  for (int trial = 0; trial < effort(30, 300); ++trial) {
    const Numbers row = draw_row(random, float64, 2000);
    const std::vector<double> values(row.begin(), row.end());
    std::vector<Array> states;
    for (Index first = 0; first < std::ssize(values);) {
      const Index size = std::min(random.between(0, 400), std::ssize(values) - first);
      states.push_back(reduction.partial(View(values.data() + first, {size})));
      first += size;
    }
    while (states.size() > 1) {
      random.shuffle(states);
      const Array last = states.back();
      states.pop_back();
      states.back() = reduction.merge(values, std::vector{states.back().view(), last.view()});
    }
    ASSERT_EQ(fingerprint(reduction.finish(values, states[0].view())),
              fingerprint(reduction.run(values)));
  }
}

TEST(ExactSum, HoldsTheLargestValueTwoToTheSixtyTimes) {
  const std::vector values{most};
  const Reduction reduction = reduction_of(exact_ops);
  Array state = reduction.partial(values);
  for (int i = 0; i < 60; ++i) state = reduction.merge(values, std::vector(2, state.view()));
  const std::vector<Array> results = reduction.finish(values, state.view());
  EXPECT_EQ(results[0].item<double>(), inf);
  EXPECT_EQ(results[1].item<double>(), most);
}

TEST(ExactSum, StaysInsideAStateOfArbitraryBytes) {
  constexpr Index tag_size = 8;  // These bytes say what it is a state of, and are checked.
  Random random(seed_for(21));
  const std::vector values{1.0};
  const Reduction reduction = reduction_of(exact_ops);
  for (int trial = 0; trial < 200; ++trial) {
    Array state = reduction.partial(values);
    auto* const bytes = static_cast<std::uint8_t*>(state.data());
    for (int i = 0; i < 100; ++i) bytes[random.between(tag_size, state.size() - 1)] = random.bits();
    const Array merged = reduction.merge(values, std::vector(2, state.view()));
    EXPECT_EQ(reduction.finish(values, merged.view()).size(), 2U);
  }
}

TEST(ExactSum, RefusesWhatWouldRoundItAgain) {
  const std::vector values{1.0};
  EXPECT_REFUSED(unsupported_type, "initial",
                 result_of(Reducer(Op::exact_sum).with_initial(1.0), values));
  EXPECT_REFUSED(unsupported_type, "floating-point dtype",
                 result_of(Reducer(Op::exact_sum).with_dtype(int64), values));
}

}  // namespace
}  // namespace kernkeep::test
