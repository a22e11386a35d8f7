// A weight for each entry of the index lists.

#include <fmt/core.h>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using Indices = std::vector<Index>;

/// Makes the problem's groups anew, with weights, and with entries in no group between the lists.
void weigh_entries(Random& random, Problem& problem, const Format& format) {
  Indices indices;
  Indices starts;
  Indices counts;
  for (const Indices& members : problem.members) {
    if (random.chance(0.3)) indices.push_back(-1);
    starts.push_back(std::ssize(indices));
    counts.push_back(std::ssize(members));
    indices.insert(indices.end(), members.begin(), members.end());
  }
  Numbers weights(indices.size());
  for (Number& weight : weights) weight = random.between(1, 64) / Number{16};
  const Field field(format, {std::ssize(weights)}, weights, draw_layout(random, 1));
  problem.options.groups = Groups::from_starts(indices, starts, counts).weighted(field.view());
  problem.entry_weight_type = format.stored;
  for (std::size_t g = 0; g < starts.size(); ++g) {
    const auto first = weights.begin() + starts[g];
    problem.entry_weights.emplace_back(first, first + counts[g]);
  }
}

Problem draw_weighted(Random& random, const Signature& signature, const Format& weights,
                      Index size) {
  const auto shape = random.pick<std::string_view>({"groups", "stack", "along-listed"});
  Problem problem = draw_problem(random, signature, shape, size);
  weigh_entries(random, problem, weights);
  return problem;
}

const std::vector<Op>& weighted_ops() {
  static const std::vector ops{Op::sum, Op::nanmean, Op::std};
  return ops;
}

TEST(EntryWeights, AgreeWithTheOracleInEveryLoopShapeThatTheyPrepare) {
  const std::pair<Signature, Format> kinds[] = {
      {{weighted_ops()}, {DType::float64}},
      {{.ops = {Op::nansum}, .values = {DType::float32}, .masked = true},
       {DType::float32, swapped_order}}};
  for (const auto& [signature, weights] : kinds) {
    std::set<std::string_view> reached;
    std::set<std::string_view> prepared;
    for (int trial = 0; trial < effort(30, 400); ++trial) {
      Random random(seed_for(trial));
      const Problem problem = draw_weighted(random, signature, weights, 5000);
      ASSERT_TRUE(agrees_with_oracle(signature.ops, problem)) << "trial " << trial;
      const Reduction reduction = reduction_of(signature.ops, problem.options);
      reached.merge(loop_shapes_of(reduction.recipes(problem.input())));
      prepared = loop_shapes_of(reduction.recipes(problem.input(), Cover::every_layout));
    }
    EXPECT_EQ(reached, prepared);
  }
}

TEST(EntryWeights, FollowTheirListsIntoBatchesOfLongGroups) {
  Random random(seed_for(2));
  Problem problem{Field({}, {1000}, random.rough(1000))};
  problem.members.resize(35);
  for (Indices& members : problem.members) {
    members.resize(random.between(257, 400));
    for (Index& member : members) member = random.between(0, 999);
  }
  weigh_entries(random, problem, {});
  EXPECT_TRUE(agrees_with_oracle(weighted_ops(), problem));
}

TEST(EntryWeights, GiveTheSameBitsOnAnyThreadsAndTheBaselineTarget) {
  Settings baseline = shared_settings();
  baseline.target = Target::x86_64;
#ifdef __aarch64__
  baseline.target = Target::aarch64;
#endif
  Random random(seed_for(1));
  const Field values({}, {20, 4000}, random.rough(80'000));
  Problem problem{values};
  problem.members.resize(600);
  for (Indices& members : problem.members) {
    members.resize(random.chance(0.05) ? 400 : random.between(0, 30));
    for (Index& member : members) member = random.between(0, 3999);
  }
  weigh_entries(random, problem, {});
  for (const View& view : {values.view(), values.view().select(0, 3)}) {
    const auto print = [&](int threads, const Runtime& runtime) {
      problem.options.execution = on_plain_threads(threads);
      return fingerprint(reduction_of(weighted_ops(), problem.options, runtime).run(view));
    };
    EXPECT_EQ(print(3, shared_runtime()), print(1, shared_runtime()));
    EXPECT_EQ(print(2, Runtime(baseline)), print(1, shared_runtime()));
  }
}

TEST(EntryWeights, AreCopiedAndLeaveTheListsAsTheyWere) {
  const Groups lists(Indices{0, 2, 4}, Indices{0, 1, 1, 1});
  std::vector<std::int64_t> weights{3, 1, 2, 5};
  const Groups weighted = lists.weighted(weights);
  weights.assign(4, 0);
  const std::vector<double> values{10, 100};
  EXPECT_THAT(results_of(weighted_ops(), values, {.groups = weighted})[0], are({130, 700}));
  EXPECT_THAT(results_of(common_ops, values, {.groups = lists})[0], are({110, 200}));
}

TEST(EntryWeights, AreRefusedWhereTheyCannotApply) {
  const std::vector<double> two{1, 2};
  const Groups lists(Indices{0, 2}, Indices{0, 1});
  const Options options{.groups = lists.weighted(two)};
  EXPECT_REFUSED(invalid_argument, "have 2 indices", lists.weighted(Indices{1, 2, 3}));
  EXPECT_REFUSED(invalid_argument, "null", lists.weighted({nullptr, DType::float32, {2}}));
  EXPECT_REFUSED(unsupported_type, "cast", lists.weighted(View(two).cast(DType::int8)));
  EXPECT_REFUSED(invalid_argument, "weight the input", Groups(Indices{0, 2}).weighted(two));
  EXPECT_REFUSED(invalid_argument, "weight the input",
                 Groups::from_labels(Indices{0, 0}).weighted(two));
  EXPECT_REFUSED(invalid_argument, "max takes no weights", result_of(Op::max, two, options));
  EXPECT_REFUSED(invalid_argument, "weights too",
                 result_of(Op::sum, Input(two).weighted(two), options));
}

}  // namespace
}  // namespace kernkeep::test
