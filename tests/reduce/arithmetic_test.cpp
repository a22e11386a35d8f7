// Results worked out by hand: faults seen in other libraries, and the differences from NumPy.

#include <algorithm>
#include <cmath>

#include "reduce/checks.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using enum DType;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

Numbers reduce_all(Op op, DType type, const Numbers& values, const Options& options = {}) {
  return result_of(op, Field({type}, {std::ssize(values)}, values).view(), options);
}

/// The first `length` of `pattern` repeated.
Numbers cycle(const Numbers& pattern, Index length) {
  Numbers values(length);
  for (Index i = 0; i < length; ++i) values[i] = pattern[i % pattern.size()];
  return values;
}

auto is_close_to(double value) { return testing::DoubleNear(value, value * 10 * 0x1p-53); }
std::vector<double> doubles(const Numbers& values) { return {values.begin(), values.end()}; }

TEST(Arithmetic, Float32OnesDoNotStallAtTwoToThe24th) {
  const std::vector<float> ones(std::size_t{1} << 26, 1);
  const auto results =
      results_of({Op::sum, Op::mean}, View(ones.data(), {1 << 25, 2}), {.axes = Dims{0}});
  EXPECT_THAT(results[0], are({33554432, 33554432}));
  EXPECT_THAT(results[1], are({1, 1}));
}

TEST(Arithmetic, OnlyTheFinalRoundingOverflowsANarrowFloat) {
  const Field field({float16}, {3, 4000}, cycle({65504}, 12000));
  const auto results = results_of({Op::sum, Op::mean}, field.view());
  EXPECT_THAT(results, ElementsAre(are({inf}), are({65504})));
}

TEST(Arithmetic, IntegersAreWidenedBeforeTheyAreAdded) {
  EXPECT_THAT(reduce_all(Op::mean, int64, cycle({0x1p62}, 4)), are({0x1p62}));
  EXPECT_THAT(reduce_all(Op::sum, int32, cycle({0x1p30}, 4)), are({0x1p32}));
  EXPECT_THAT(reduce_all(Op::median, int8, {100, 120}), are({110}));
  EXPECT_THAT(reduce_all(Op::sum, uint8, cycle({255}, 100'000)), are({25'500'000}));
}

TEST(Arithmetic, IntegerSumProductAndRangeWrapAround) {
  const Field field({int64}, {3}, {highest(int64), 3, -2});
  EXPECT_THAT(results_of({Op::sum, Op::prod, Op::ptp}, field.view()),
              ElementsAre(are({lowest(int64)}), are({6}), are({lowest(int64) + 1})));
}

TEST(Arithmetic, BigEndianBytesAreReadAsSuch) {
  const unsigned char bytes[] = {0x3f, 0x80, 0, 0, 0x40, 0, 0, 0, 0x40, 0x40, 0, 0};
  EXPECT_THAT(result_of(Op::sum, View(bytes, float32, {3}, std::endian::big)), are({6}));
}

TEST(Arithmetic, EveryFloat16IsReadAndWrittenExactly) {
  std::vector<std::uint16_t> bits(65536);
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<std::uint16_t>(i);
  const View halves(bits.data(), float16, {65536});
  EXPECT_THAT(result_of(Op::max, halves, {.axes = Dims{}}), are(values_of(halves)));
}

TEST(Arithmetic, ACastToFloat16RoundsOnce) {
  // Just above a tie, by less than float32 can tell.
  const std::vector<double> values{1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 65519.99, 65520, 0x1p-25};
  EXPECT_THAT(result_of(Op::max, View(values).cast(float16), {.axes = Dims{}}),
              are({1 + 0x1p-10, 1, 65504, inf, 0}));
}

TEST(Arithmetic, ACastToAnIntegerTruncatesAndSaturates) {
  const std::vector<double> values{-1.9, 2.9, nan, inf, -inf, 0x1p63, 1e300};
  for (const DType type : {int8, int64, uint64}) {
    const Number most = highest(type);
    EXPECT_THAT(result_of(Op::max, View(values).cast(type), {.axes = Dims{}}),
                are({std::max<Number>(-1, lowest(type)), 2, 0, most, lowest(type),
                     std::min<Number>(0x1p63, most), most}));
  }
}

TEST(Arithmetic, AnyByteButZeroIsTrue) {
  const unsigned char bytes[] = {0, 1, 2, 128, 255};
  EXPECT_THAT(result_of(Op::sum, View(bytes, boolean, {5})), are({4}));
}

TEST(Arithmetic, NegativeZeroOrdersBelowPositiveZero) {
  for (const Numbers& zeros : {Numbers{0.0, -0.0, 0.0}, Numbers{-0.0, 0.0, -0.0}}) {
    const auto results = results_of(common_ops, Field({}, {3}, zeros).view());
    EXPECT_THAT(results[4], are({-0.0}));
    EXPECT_THAT(results[5], are({0.0}));
    EXPECT_THAT(reduce_all(Op::median, float64, zeros), are({zeros[0]}));
  }
}

TEST(Arithmetic, QIsANumberOrAListAsPeopleTypeThem) {
  EXPECT_THAT(reduce_all(Op::percentile, float64, {0, 10}, {.q = 90}), are({9}));
  EXPECT_THAT(reduce_all(Op::percentile, float64, {0, 10}, {.q = {10, 50.0}}), are({1, 5}));
}

TEST(Arithmetic, QuantilesNearInfinitiesAndLargeValuesAreNotNan) {
  const Options options{.q = std::vector{0.0, 0.25, 0.5, 0.75, 1.0}};
  EXPECT_THAT(reduce_all(Op::quantile, float64, {inf, 1, -inf}, options),
              are({-inf, -inf, 1, inf, inf}));
  const Number most = highest(float64);
  EXPECT_THAT(reduce_all(Op::median, float64, {most, most}), are({most}));
  EXPECT_THAT(reduce_all(Op::median, float64, {-most, most}), are({0}));
}

TEST(Arithmetic, NanIsTrueAndIsFoundUnlessSkipped) {
  const std::vector<double> values{inf, nan, inf, nan};
  EXPECT_THAT(results_of({Op::all, Op::count, Op::argmin, Op::nanargmin},
                         View(values).slice(0, {.step = -1})),
              ElementsAre(are({1}), are({2}), are({0}), are({1})));
}

TEST(Arithmetic, TiesGoToTheLowestIndexThoughMemoryIsReadInAnotherOrder) {
  Random random(seed_for(1));
  for (int trial = 0; trial < 200; ++trial) {
    const Dims shape{random.between(64, 150), random.between(2, 9), random.pick({1, 17})};
    Numbers values(shape[0] * shape[1] * shape[2]);
    for (Number& value : values)
      value = random.chance(0.01) ? random.pick<Number>({-1, 1, 1, nan}) : 0;
    Layout layout;
    layout.order = shape[2] == 1 ? Dims{2, 1, 0} : Dims{1, 0, 2};  // Along, and across.
    ASSERT_TRUE(
        agrees_with_oracle(common_ops, {Field({}, shape, values, layout), {.axes = Dims{0, 1}}}));
  }
}

TEST(Arithmetic, TooFewDegreesOfFreedomGiveInfinityOrNan) {
  const double values[] = {1, 2, 3, 3};
  EXPECT_THAT(results_of({Op::var, Op::nanvar}, View(values, {2, 2}), {.axes = Dims{1}, .ddof = 2}),
              ElementsAre(are({inf, nan}), are({nan, nan})));
}

TEST(Arithmetic, WeightsFollowTheirFormulas) {
  const std::vector<double> x{1, 2, nan, 7};
  const auto with = [&](const std::vector<double>& weights) {
    return results_of({Op::nansum, Op::nanmean, Op::nanvar}, Input(x).weighted(weights),
                      {.ddof = 1});
  };
  EXPECT_THAT(with({3, 2, 50, 3}), ElementsAre(are({28}), are({3.5}), testing::_));
  EXPECT_THAT(doubles(with({3, 2, 50, 3})[2]), ElementsAre(is_close_to(60.0 / 7)));
  EXPECT_THAT(with({nan, 1, 1, 1}), Each(are({nan})));
  EXPECT_THAT(with({-1, 1, 0, 0})[1], are({nan}));
}

TEST(Arithmetic, AnEmptyGroupDoesNotTakeTheNextElement) {
  const auto results = results_of({Op::sum, Op::mean}, std::vector{1.0, 2.0, 3.0},
                                  {.groups = Groups(std::vector{0, 2, 2, 3})});
  EXPECT_THAT(results[0], are({3, 0, 3}));
  EXPECT_THAT(results[1], are({1.5, nan, 3}));
}

TEST(Arithmetic, AVeryLongClassOfWideRowsHasAMedianBesideAShortOne) {
  std::vector<int> labels(70'000);
  labels.back() = 1;
  const Numbers row = cycle({3, 1, 4, 1, 5}, 256);
  const Field field({float32}, {256}, row);
  EXPECT_THAT(result_of(Op::median, field.view().broadcast_to({std::ssize(labels), 256}),
                        {.axes = Dims{0}, .groups = Groups::from_labels(labels)}),
              are(cycle(row, 512)));
}

TEST(Arithmetic, VarianceFarFromZeroSurvivesEverySplitIntoPieces) {
  std::vector<double> values{1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16};
  const View view(values);
  do {
    for (int cuts = 0; cuts < 16; ++cuts) {
      const double ddof = cuts & 1;
      const Reduction reduction = reduction_of(common_ops, {.ddof = ddof});
      Array state = reduction.partial(view.slice(0, {0, 0}));
      for (Index start = 0, stop = 1; stop <= 4; ++stop) {
        if (stop < 4 && (cuts >> stop & 1) == 0) continue;
        const Array piece = reduction.partial(view.slice(0, {start, stop}), start);
        state = reduction.merge(view, std::vector{state.view(), piece.view()});
        start = stop;
      }
      EXPECT_THAT(reduction.finish(view, state.view())[2].item<double>(),
                  is_close_to(ddof == 0 ? 22.5 : 30));
    }
  } while (std::ranges::next_permutation(values).found);
}

using HardValues = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(HardValues);

TEST_P(HardValues, VarianceFarFromZeroLosesNoDigits) {
  Random random(seed());
  for (const Index wanted : {4, 36, 260, 20'000}) {
    const Index length =
        std::min((length_near(wanted) + 3) / 4, lengths_for(GetParam()).most / 4) * 4;
    std::vector<Numbers> rows(24, cycle({1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16}, length));
    for (Numbers& row : rows) random.shuffle(row);
    std::ranges::sort(rows.front());
    const Problem problem = arranged(rows);
    const auto results = results_of(common_ops, problem.input(), problem.options);
    EXPECT_THAT(results[1], Each(1e9 + 10));
    EXPECT_THAT(doubles(results[2]), Each(testing::DoubleNear(22.5, 1e-13))) << length;
  }
}

TEST_P(HardValues, AnOutlierAnywhereDoesNotSpoilTheVariance) {
  const Index length = length_near(3000);
  Random random(seed());
  std::vector<Numbers> rows;
  for (const Index place : {Index{0}, Index{1}, Index{15}, length / 2, length - 1}) {
    for (const double outlier : {0.0, -1e9, 1e9 + 100, 1e30}) {
      Numbers& row = rows.emplace_back(random.rough(length));
      for (Number& value : row) value += 1e9;
      row[place] = outlier;
    }
  }
  EXPECT_TRUE(agrees_with_oracle(common_ops, arranged(rows)));
}

TEST_P(HardValues, ANanInAnyLaneIsSeenOrSkipped) {
  for (const Index wanted : {3, 67, 301}) {
    const Index length = (length_near(wanted) | 1) - (length_near(wanted) == 256 ? 2 : 0);
    std::vector<Numbers> rows;
    for (Index row = 0; row < std::max<Index>(2 * length, 102); ++row) {
      rows.push_back(cycle(row / length % 2 == 0 ? Numbers{1, 2} : Numbers{2, 1}, length - 1));
      rows.back().insert(rows.back().begin() + row % length, nan);
    }
    const Problem problem = arranged(rows);
    std::vector<Numbers> results = results_of(common_ops, problem.input(), problem.options);
    results.back() = result_of(Op::median, problem.input(), problem.options);  // Not the argmax.
    EXPECT_THAT(results, Each(Each(IsNan()))) << length;
    EXPECT_THAT(result_of(Op::nanmedian, problem.input(), problem.options), Each(1.5)) << length;
  }
}

TEST_P(HardValues, MediansOfTiedSortedReversedAndConstantDataAreRight) {
  Random random(seed());
  for (const Index wanted : {31, 256, 257, effort(5'000, 100'000)}) {
    const Index length = length_near(wanted);
    std::vector<Numbers> rows;
    for (int round = 0; round < 4; ++round) {
      Numbers row = random.rough(length);
      std::ranges::sort(row);
      rows.push_back(row);
      rows.emplace_back(row.rbegin(), row.rend());
      std::reverse(row.begin() + length / 2, row.end());  // Up, then down.
      rows.push_back(row);
      for (Number& value : row) value = random.chance(0.9) ? 0 : value;
      rows.push_back(row);
      rows.emplace_back(length, round);
    }
    EXPECT_TRUE(agrees_with_oracle({Op::median}, arranged(rows)));
  }
}

/// More than 2^32 bytes, all zero and unbacked but for a few.
class Sparse : public testing::Test {
 protected:
  static constexpr Index size = (Index{1} << 32) + 4096;

  void set(Index index, int value) { memory_.bytes()[index] = static_cast<std::byte>(value); }
  View bytes(const Dims& shape, const Dims& strides) const {
    return {memory_.bytes().data(), uint8, shape, strides};
  }
  /// Sum and argmax.
  static std::vector<Numbers> scan(const View& view, const Options& options = {}) {
    return results_of({Op::sum, Op::argmax}, view, options);
  }

 private:
  GuardedMemory memory_{size};
};

TEST_F(Sparse, MoreThanTwoToThe32ElementsAreCountedAndIndexed) {
  set(1 << 16, 5);
  set((1 << 17) - 1, 7);
  // Rows that overlap, so only the last element of the last row is the 7.
  constexpr Index side = 1 << 16;
  EXPECT_THAT(scan(bytes({side + 1, side}, {1, 1})),
              ElementsAre(are({5 * side + 7}), are({(side + 1) * side - 1})));
}

TEST_F(Sparse, OneRowOfMoreThanTwoToThe32ElementsIsReadToItsEnd) {
  set(3, 1);
  set(size - 1, 9);
  EXPECT_THAT(result_of(Op::sum, bytes({size}, {1})), are({10}));
}

TEST_F(Sparse, StridesMayExceedTwoToThe32) {
  constexpr Index stride = (Index{1} << 32) + 1;
  set(2, 3);
  set(stride + 2, 4);
  const View view = bytes({2, 40}, {stride, 1});
  EXPECT_THAT(scan(view, {.axes = Dims{1}})[0], are({3, 4}));
  EXPECT_EQ(scan(view.slice(0, {.step = -1}), {.axes = Dims{0}})[0][2], 7);
}

TEST_F(Sparse, GroupsReachTheLastIndexOfTheLongestAxis) {
  constexpr Index length = (Index{1} << 32) - 1;
  set(Index{1} << 31, 2);
  set(length - 1, 6);
  std::vector<Index> indices(303, 0);
  indices[1] = indices[100] = Index{1} << 31;
  indices[2] = indices[200] = length - 1;
  const Groups groups(std::vector{0, 3, 303}, indices);
  EXPECT_THAT(scan(bytes({length}, {1}), {.groups = groups}),
              ElementsAre(are({8, 8}), are({length - 1, length - 1})));
}

}  // namespace
}  // namespace kernkeep::test
