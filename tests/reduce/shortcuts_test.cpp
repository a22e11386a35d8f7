// The ways in which the engine saves work on certain inputs. None of them may show in a result.

#include <algorithm>

#include "reduce/checks.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

Problem matrix(Random& random, DType type, Index rows, Index columns) {
  Problem problem{Field({type}, {rows, columns}), {.axes = Dims{0}}};
  problem.values.assign(random.values(type, rows * columns, rows));
  return problem;
}

TEST(TallMatrices, OfFewColumnsAgreeWithTheOracle) {
  const std::vector ops{Op::nansum, Op::nanstd, Op::max, Op::count, Op::nanargmin, Op::last};
  Random random(seed_for(1));
  for (const Index columns :
       effort<std::vector<Index>>({2, 13, 127}, {2, 3, 7, 13, 16, 17, 64, 127})) {
    // With no leftover row, with one, and with nearly a whole fold of them.
    const Index fold = (127 + columns) / columns;
    const Index rows =
        ((1 << 17) / (fold * columns) + 1) * fold + random.pick<Index>({0, 1, fold - 1});
    Problem problem = matrix(random, DType::float32, rows, columns);
    problem.options.fill = -1.0;
    EXPECT_EQ(loop_shapes_of(reduction_of(ops, problem.options).recipes(problem.input())),
              std::set<std::string_view>{"across"});
    EXPECT_TRUE(agrees_with_oracle(ops, problem)) << columns << " columns";
  }
}

TEST(TallMatrices, GiveTheSameBitsOnAnyThreadsFusedInPiecesAndIntoAnyOutput) {
  Random random(seed_for(2));
  std::vector<double> values(std::size_t{200'003} * 3);
  for (double& value : values) value = random.uniform(-1, 1);
  const View view(values.data(), {200'003, 3});
  const Numbers alone = result_of(Op::var, view, {.axes = Dims{0}, .execution = {1}});
  const Reduction shared =
      reduction_of({Op::var}, {.axes = Dims{0}, .execution = on_plain_threads(3)});
  EXPECT_THAT(values_of(shared.run(view)[0].view()), are(alone));
  EXPECT_THAT(values_of(shared.finish(view, shared.partial(view).view())[0].view()), are(alone));

  EXPECT_THAT(results_of({Op::var, Op::argmax}, view, {.axes = Dims{0}})[0], are(alone));

  std::vector<double> out(5, 7);
  shared.run(view, {{Output(&out[4], DType::float64, {3}, {-16})}});
  EXPECT_THAT(values_of(View(out)), are({alone[2], 7, alone[1], 7, alone[0]}));
}

TEST(TallMatrices, StillRefuseAColumnWithNoValues) {
  const std::vector<std::int32_t> values(1 << 18, 1);
  std::vector<std::uint8_t> keep(values.size(), 1);
  for (std::size_t i = 1; i < keep.size(); i += 2) keep[i] = 0;
  const Dims shape{1 << 17, 2};
  const Input input =
      Input(View(values.data(), shape)).where(View(keep.data(), DType::boolean, shape));
  EXPECT_REFUSED(invalid_argument, "no values for max",
                 result_of(Op::max, input, {.axes = Dims{0}}));
  EXPECT_THAT(result_of(Op::max, input, {.axes = Dims{0}, .fill = -1.0}), are({1, -1}));
}

TEST(MiddleAxes, BetweenManyResultsAndFewAgreeWithTheOracle) {
  Random random(seed_for(3));
  Problem problem{Field({}, {1001, 20, 4}), {.axes = Dims{1}}};
  problem.values.assign(random.values(DType::float64, Index{1001} * 80, 20));
  EXPECT_TRUE(agrees_with_oracle(common_ops, problem));
}

/// Enough long groups for two batches and some left over, among short and very long ones.
Problem long_groups(Random& random, DType type) {
  constexpr Index length = 6000;
  Problem problem{Field({type}, {length})};
  problem.values.assign(random.values(type, length, 500));
  Members lists(50);
  for (Index group = 0; std::vector<Index>& members : lists) {
    members.resize(group++ % 4 != 0 ? random.between(257, 600) : random.pick<Index>({3, 5000}));
    for (Index& member : members) member = random.between(0, length - 1);
  }
  problem.group_by(lists);
  return problem;
}

TEST(LongGroups, InBatchesAgreeWithTheOracleAndWithEachAlone) {
  const std::vector ops{Op::nansum, Op::nanstd, Op::max, Op::count, Op::nanargmin, Op::last};
  Random random(seed_for(4));
  Problem problem = long_groups(random, DType::float32);
  problem.options.min_count = 400;
  problem.options.fill = -1.0;
  EXPECT_TRUE(agrees_with_oracle(ops, problem));

  const std::vector<Numbers> together = results_of(ops, problem.input(), problem.options);
  const Members lists = problem.members;
  for (std::size_t group = 0; group < lists.size(); ++group) {
    problem.group_by({lists[group]});
    const Numbers alone = results_of(ops, problem.input(), problem.options)[1];
    EXPECT_THAT(alone, are({together[1][group]})) << "group " << group;
  }
}

TEST(LongGroups, InBatchesStillNameTheFirstThatIsRefused) {
  Problem problem{Field({DType::int32}, {2}, {5, 7})};
  Members lists(32, std::vector<Index>(400, 1));
  lists[21].resize(300);
  lists[25].resize(300);
  problem.group_by(lists);
  problem.options.min_count = 350;
  EXPECT_REFUSED(invalid_argument, "group 21",
                 result_of(Op::max, problem.input(), problem.options));
}

TEST(AnyAndAll, StopReadingOnceTheyKnow) {
  // Reading 2^50 values would take days.
  const auto endless = [](const bool& value) {
    return View(&value, {}).broadcast_to({Index{1} << 50});
  };
  EXPECT_THAT(result_of(Op::any, endless(true)), are({1}));
  EXPECT_THAT(result_of(Op::all, endless(false)), are({0}));
}

TEST(AnyAndAll, WakeNoThreadWhenTheFirstValuesDecide) {
  std::vector<std::uint8_t> bytes(1 << 20);
  const View row(bytes.data(), DType::boolean, {1 << 20});
  int wakings = 0;
  Execution counted = on_plain_threads(2);
  counted.scheduler = [&, inner = counted.scheduler](std::size_t count, const auto& member) {
    ++wakings;
    inner(count, member);
  };
  bytes.back() = 1;
  EXPECT_THAT(result_of(Op::any, row, {.execution = counted}), are({1}));
  EXPECT_EQ(wakings, 1);
  EXPECT_THAT(result_of(Op::all, row, {.execution = counted}), are({0}));
  EXPECT_EQ(wakings, 1);
}

TEST(AnyAndAll, ReadOnWhileOneResultOrTheCountIsOpen) {
  constexpr Index length = 300'000;
  std::vector<std::uint8_t> bytes(2 * length);
  bytes.front() = bytes.back() = 1;
  const View rows(bytes.data(), DType::boolean, {2, length});
  EXPECT_THAT(result_of(Op::any, rows, {.axes = Dims{1}}), are({1, 1}));
  EXPECT_THAT(result_of(Op::any, rows, {.axes = Dims{1}, .min_count = length}), are({1, 1}));
  const Input masked = Input(rows).where(rows);
  EXPECT_THAT(result_of(Op::any, masked, {.min_count = 2, .fill = 0.0}), are({1}));
  EXPECT_THAT(result_of(Op::any, masked, {.min_count = 3, .fill = 0.0}), are({0}));
}

/// The order statistics of a long row are first sought in a band that a sample suggests.
class LongRows : public testing::TestWithParam<DType> {
 protected:
  static void check(const Numbers& values) {
    Problem problem{Field({GetParam()}, {std::ssize(values)}, values)};
    for (const Quantiles& q : {Quantiles(0.5), Quantiles{0.0, 0.02}, Quantiles{0.97, 1.0}}) {
      problem.options.q = q;
      EXPECT_TRUE(agrees_with_oracle({Op::nanquantile}, problem));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Of, LongRows, testing::Values(DType::float32, DType::float64));

TEST_P(LongRows, InAnyOrderAndWithTiesAndNanAgreeWithTheOracle) {
  Random random(seed_for(4));
  for (int trial = 0; trial < effort(8, 100); ++trial) {
    const Index length = random.between(8192, 30'000);
    check(random.values(GetParam(), length, length));
  }
}

TEST_P(LongRows, ThatMisleadTheSampleAgreeWithTheOracle) {
  // Each vector is alike, so the sample is worth 41 values, and should mislead for one row in
  // eight.
  Random random(seed_for(5));
  for (int trial = 0; trial < effort(20, 200); ++trial) {
    Numbers values(8195);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = i % 16 == 0 ? random.between(-1000, 1000) : values[i - 1];
    }
    check(values);
  }
}

}  // namespace
}  // namespace kernkeep::test
