// Results that say which of their elements are missing, and int64 that never passes through a
// float.

#include <cmath>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;

Numbers mask_of(const Array& result) {
  return result.missing() ? values_of(result.missing()->view()) : Numbers{};
}

/// Groups of two values, of none, and of one.
Options three_groups(Missing missing) {
  return {.groups = Groups(std::vector{0, 2, 2, 3}), .missing = missing};
}

TEST(AMask, TellsAMissingIntegerFromEveryTrueOne) {
  std::vector<std::int8_t> values(256);
  std::vector<Index> offsets{0};
  for (int i = 0; i < 256; ++i) {
    values[i] = static_cast<std::int8_t>(i);
    offsets.insert(offsets.end(), 2, i + 1);
  }
  const Array least = reduce(Op::min, values, {.groups = Groups(offsets), .missing = Missing::mark},
                             shared_runtime());
  for (std::size_t group = 0; group < 512; ++group) {
    EXPECT_EQ(least.missing()->values<bool>()[group], group % 2 == 1);
    EXPECT_EQ(least.values<std::int8_t>()[group], group % 2 == 1 ? 0 : values[group / 2]);
  }
}

TEST(AMask, FollowsItsRuleForIdentitiesVariancesFillsAndInitials) {
  const std::vector values{1.0, 3.0, 7.0};
  const Reducer sum = Op::sum;
  const auto masks = [&](Missing missing) {
    std::vector<Numbers> found;
    const Reduction list(
        {sum, sum.with_initial(5.0), Op::count, Reducer(Op::var).with_ddof(1),
         Reducer(Op::max).with_fill(-1.0), Reducer(Op::mean).with_dtype(DType::float64)},
        three_groups(missing), shared_runtime());
    for (const Array& result : list.run(values)) found.push_back(mask_of(result));
    return found;
  };
  const Numbers none;
  const Numbers empty{0, 1, 0};
  EXPECT_THAT(masks(Missing::refuse), testing::Each(none));
  EXPECT_THAT(masks(Missing::mark), ElementsAre(none, none, none, empty, none, empty));
  EXPECT_THAT(masks(Missing::mark_empty),
              ElementsAre(empty, none, none, Numbers{0, 1, 1}, none, empty));
}

TEST(AMask, HasTheAxisOfQAndDoesNotMarkANanOfTheValues) {
  const std::vector values{1.0, 3.0, std::nan("")};
  const Array found = reduce(Reducer(Op::quantile).with_q({0, 1}), values,
                             three_groups(Missing::mark), shared_runtime());
  EXPECT_THAT(values_of(found.view()), are({1, nan, nan, 3, nan, nan}));
  EXPECT_THAT(mask_of(found), ElementsAre(0, 1, 0, 0, 1, 0));
}

TEST(AMask, IsNeverDroppedForAnOutput) {
  std::array<double, 3> values{};
  const Reduction reduction = reduction_of({Op::max}, three_groups(Missing::mark));
  const std::array outputs{Output(values.data(), {3})};
  EXPECT_REFUSED(invalid_argument, "Array", reduction.run(std::vector(3, 1.0), outputs));
  EXPECT_REFUSED(invalid_argument, "Array", reduction.run(values, outputs));
}

TEST(AWholeQuantile, KeepsEveryDigitOfAnInt64) {
  const auto of = [](const Reducer& reducer, const std::vector<Index>& values) {
    return reduce(reducer.with_whole_result(), values, {}, shared_runtime()).item<Index>();
  };
  constexpr Index big = 1'700'000'000'123'456'789;
  const Reducer quantile = Op::quantile;
  EXPECT_EQ(of(Op::median, {INT64_MAX}), INT64_MAX);
  EXPECT_EQ(of(Op::median, {-big, big + 3, big}), big);
  EXPECT_EQ(of(Op::median, {big + 3, big}), big + 1);
  EXPECT_EQ(of(Op::median, {-big - 3, -big}), -big - 1);
  EXPECT_EQ(of(Op::median, {INT64_MIN + 1, INT64_MAX - 2}), -1);
  EXPECT_EQ(of(quantile.with_q(0.5), {big + 3, big}), big + 2);
  EXPECT_EQ(of(quantile.with_q(0.3), {big, big + 10}), big + 3);
  EXPECT_REFUSED(unsupported_type, "int64",
                 reduce(Reducer(Op::median).with_whole_result(), std::vector{1.0}));
  EXPECT_REFUSED(invalid_argument, "medians", Reducer(Op::mean).with_whole_result());
}

TEST(AFloat32Q, FallsOnTheSameSideOfAJumpAsInNumpy) {
  const std::vector<double> tens{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100};
  const Reducer lower =
      Reducer(Op::quantile).with_q(double{0.7F}).with_method(QuantileMethod::lower);
  EXPECT_THAT(result_of(lower, tens), ElementsAre(60));
  EXPECT_THAT(result_of(lower.with_float32_q(), tens), ElementsAre(70));
  const Reducer higher =
      Reducer(Op::quantile).with_q(double{0.1F}).with_method(QuantileMethod::higher);
  EXPECT_THAT(result_of(higher.with_float32_q(), tens), ElementsAre(10));
}

}  // namespace
}  // namespace kernkeep::test
