// Random reductions against the oracle. Every input and output lies against a guard page.
// `--gtest_random_seed=N` draws other ones.

#include <fmt/core.h>

#include <algorithm>

#include "reduce/checks.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

/// Mostly small problems, some of several blocks, and a few that take threads.
Index draw_size(Random& random) {
  return random.chance(0.02) ? 700'000 : random.pick({2'000, 2'000, 6'000, 20'000, 40'000});
}

/// Reduces into outputs of any layout, which must be written there and nowhere else.
void check_strided_outputs(Random& random, const std::vector<Op>& ops, const Problem& problem,
                           const std::vector<Prediction>& predictions) {
  std::vector<Field> fields;
  std::vector<Output> outputs;
  for (const Prediction& prediction : predictions) {
    fields.emplace_back(Format{prediction.type}, prediction.shape,
                        draw_layout(random, prediction.shape.size()));
    outputs.push_back(fields.back().output());
  }
  reduction_of(ops, problem.options).run(problem.input(), outputs);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    ASSERT_EQ(predictions[i].mismatch(fields[i].values()), "") << "into " << fields[i].describe();
    ASSERT_TRUE(fields[i].gaps_are_untouched()) << "into " << fields[i].describe();
  }
}

/// Reduces into outputs in C order against a guard page. The first lies on top of the values, the
/// mask or the weights where it fits.
void check_overlapping_output(Random& random, const std::vector<Op>& ops, const Problem& problem,
                              const std::vector<Prediction>& predictions) {
  std::span<std::byte> victim = problem.values.bytes();
  if (problem.mask && random.chance(0.3)) victim = problem.mask->bytes();
  if (problem.weights && random.chance(0.3)) victim = problem.weights->bytes();
  std::vector<GuardedMemory> memory;
  std::vector<Output> outputs;
  for (const Prediction& prediction : predictions) {
    const std::size_t size = prediction.elements.size() * size_of(prediction.type);
    std::span<std::byte> bytes = memory.emplace_back(size, random.chance(0.7)).bytes();
    if (outputs.empty() && size <= victim.size()) {
      bytes = random.chance(0.5) ? victim.first(size) : victim.last(size);
    }
    outputs.emplace_back(bytes.data(), prediction.type, prediction.shape);
  }
  reduction_of(ops, problem.options).run(problem.input(), outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    ASSERT_EQ(predictions[i].mismatch(values_of(outputs[i].view())), "") << "over the input";
  }
}

void check_problem(Random& random, const std::vector<Op>& ops, const Problem& problem,
                   bool any_output) {
  const std::vector<Prediction> predictions = predict(ops, problem);
  if (std::ranges::any_of(predictions, &Prediction::is_error)) {
    ASSERT_TRUE(agrees_with_oracle(ops, problem));
    return;
  }
  SCOPED_TRACE(problem.describe());
  ASSERT_TRUE(match(reduction_of(ops, problem.options).run(problem.input()), predictions));
  if (any_output) check_strided_outputs(random, ops, problem, predictions);
  check_overlapping_output(random, ops, problem, predictions);
}

/// Tries problems on one signature until one fails. A trial depends on its seed alone.
void check_signature(const Signature& signature, std::string_view loop_shape, std::uint64_t seed,
                     int trials) {
  const auto* result = testing::UnitTest::GetInstance()->current_test_info()->result();
  const int earlier = result->total_part_count();
  std::string names;
  for (const Op op : signature.ops) names += fmt::format(" {}", name_of(op));
  for (int trial = 0; trial < trials && result->total_part_count() == earlier; ++trial) {
    SCOPED_TRACE(fmt::format("seed {}, trial {}, operations{}", seed, trial, names));
    Random random(seed * 100'000 + trial);
    const Problem problem = draw_problem(random, signature, loop_shape, draw_size(random));
    // The layout of an output may change the loop shape, and so cost a compile.
    check_problem(random, signature.ops, problem, loop_shape.empty() || effort(false, true));
  }
}

using RandomReductions = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(RandomReductions);

TEST_P(RandomReductions, MergeableOperationsOnEveryTypeAgreeWithTheOracle) {
  // In the short form each loop shape takes every third type, and its neighbours take the rest.
  const std::size_t step = effort(3U, 1U);
  const std::size_t turn = std::ranges::find(loop_shapes, GetParam()) - loop_shapes.begin();
  for (std::size_t i = turn % step; i < effort(1U, 4U) * all_types.size(); i += step) {
    const std::uint64_t number = 1000 * seed() + i;
    Random random(number);
    const Signature signature = draw_signature(random, all_types[i % all_types.size()], false);
    check_signature(signature, GetParam(), number, effort(16, 30));
  }
}

TEST_P(RandomReductions, OrderStatisticsAgreeWithTheOracle) {
  for (std::size_t i = 0; i < effort(4U, 18U); ++i) {
    const std::uint64_t number = 1000 * seed() + 500 + i;
    Random random(number);
    // Every other one is a float. Over the loop shapes, the others take every type in turn.
    const DType type = all_types[i % 2 == 0 ? 9 + (seed() + i / 2) % 3 : (2 * seed() + i / 2) % 9];
    check_signature(draw_signature(random, type, true), GetParam(), number, effort(16, 30));
  }
}

// These take whatever loop shapes come: 0-d and empty arrays, no axes, groups of mixed sizes.

TEST(RandomLayouts, FusedOperationsAgreeWithTheOracle) {
  check_signature({common_ops}, {}, seed_for(1), effort(300, 3000));
}

TEST(RandomLayouts, MaskedNanSkippingOperationsAgreeWithTheOracle) {
  const Signature signature{.ops = {Op::nansum, Op::nanprod, Op::nanstd, Op::nanargmin, Op::count},
                            .values = {DType::float32},
                            .masked = true};
  check_signature(signature, {}, seed_for(2), effort(200, 2000));
}

TEST(RandomLayouts, OrderStatisticsBesideMergeableOperationsAgreeWithTheOracle) {
  Signature signature{common_ops};
  signature.ops.insert(signature.ops.begin() + 1, Op::nanquantile);
  signature.ops.push_back(Op::median);
  check_signature(signature, {}, seed_for(3), effort(150, 1500));
}

TEST(RandomLayouts, ReachEveryLoopShape) {
  std::set<std::string_view> reached;
  const auto all = mergeable_loop_shapes();
  for (int trial = 0; trial < 300 && reached.size() < all.size(); ++trial) {
    Random random(100'000 + trial);  // The trials of the fused operations above.
    const Problem problem = draw_problem(random, {common_ops}, {}, draw_size(random));
    reached.merge(
        loop_shapes_of(reduction_of(common_ops, problem.options).recipes(problem.input())));
  }
  EXPECT_THAT(reached, testing::UnorderedElementsAreArray(all));
}

TEST(Oracle, RejectsAResultJustOutsideItsBound) {
  const Problem problem{Field({}, {3}, {1, 2, 5})};
  const auto predictions = predict(std::vector{Op::sum, Op::median, Op::min}, problem);
  EXPECT_EQ(predictions[0].mismatch({8 + 16 * 8 * roundoff}), "");
  EXPECT_NE(predictions[0].mismatch({8 + 24 * 8 * roundoff}), "");
  EXPECT_NE(predictions[0].mismatch({nan}), "");
  EXPECT_NE(predictions[1].mismatch({2 + 4 * roundoff}), "");
  EXPECT_EQ(predictions[2].mismatch({1}), "");
}

}  // namespace
}  // namespace kernkeep::test
