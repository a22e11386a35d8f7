// How a reduction runs: which kernels, on which threads and Target, whole or in pieces.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/child.hpp"
#include "support/effort.hpp"
#include "support/scratch.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;

Runtime runtime_with(const std::function<void(Settings&)>& change) {
  Settings settings = shared_settings();
  change(settings);
  return Runtime(settings);
}

std::vector<Numbers> rough_rows(Random& random, Index count, Index length) {
  std::vector<Numbers> rows(count);
  for (Numbers& row : rows) row = random.rough(length);
  return rows;
}

std::uint64_t fingerprint_of(const std::vector<Op>& ops, const Problem& problem,
                             const Execution& execution = {}) {
  Options options = problem.options;
  options.execution = execution;
  return fingerprint(reduction_of(ops, options).run(problem.input()));
}

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Whether `work` returns true in a forked child, and in time.
bool succeeds_in_child(const std::function<bool()>& work) {
  Child child([&] {
    ::alarm(120);
    return work() ? 0 : 1;
  });
  return child.wait() == 0;
}

/// Enough ones for threads.
View many_ones() {
  static const std::vector<double> ones(1 << 21, 1);
  return ones;
}

bool sums_many_ones(const Options& options = {}, const Runtime& runtime = shared_runtime()) {
  return reduce(Op::sum, many_ones(), options, runtime).item<double>() == 1 << 21;
}

TEST(Kernels, AreOneForEachLoopShape) {
  for (const Op op : {Op::mean, Op::median}) {
    const auto recipes = reduction_of({op}).recipes(many_ones(), Cover::every_layout);
    auto shapes = mergeable_loop_shapes();
    if (op == Op::median) shapes.resize(loop_shapes.size());
    EXPECT_EQ(recipes.size(), shapes.size());
    EXPECT_THAT(loop_shapes_of(recipes), testing::UnorderedElementsAreArray(shapes));
  }
  EXPECT_EQ(reduction_of(common_ops).recipes(many_ones()).size(), 1U);
}

TEST(Kernels, DependOnNoOptionShapeOrStride) {
  const Signature signature{{Op::nanstd, Op::max, Op::percentile}};
  const auto all =
      reduction_of(signature.ops, {.q = 5.0}).recipes(many_ones(), Cover::every_layout);
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Problem problem = draw_problem(random, signature, {}, 3000);
    const Reduction reduction = reduction_of(signature.ops, problem.options);
    ASSERT_TRUE(reduction.recipes(problem.input(), Cover::every_layout) == all)
        << problem.describe();
    for (const Recipe& recipe : reduction.recipes(problem.input())) {
      ASSERT_EQ(std::ranges::count(all, recipe), 1) << problem.describe();
    }
  }
}

// Bundles match by key, so a change to this text strands them: it needs a new kernel ABI revision.
TEST(Kernels, HaveTheSameRecipeInEveryRelease) {
  const View view(nullptr, DType::float32, {0}, swapped_order);
  const Input input = Input::expression("2 * x", {{"x", view.cast(DType::int16)}});
  const Recipe recipe = reduction_of({Op::nanstd, Op::argmax})
                            .recipes(input.where(view.cast(DType::boolean)), Cover::every_layout)
                            .front();
  EXPECT_EQ(recipe.source,
            R"(#include <kernkeep/reduction>
namespace kernkeep::words {
using x0 = as<int16, swapped_view<0, float32>>;
using x1 = as<boolean, swapped_view<1, float32>>;
constexpr auto formula = [](const auto& access) __attribute__((always_inline)) {
const auto t0 = read<x0>(access);
const auto t1 = cast<int16>(multiply(literal<int16>(0x2ULL), t0));
return t1;
};
using values = input<3, expression<int16, formula>, x1, none, position<2>>;
}
namespace kernkeep::words {
extern "C" constexpr auto kernkeep_reduction = kernel<along, values, together<
  result<0, values, int64, keep_nan, argmax<values, keep_nan>>,
  result<1, values, float64, skip_nan, std<values, skip_nan>>>>();
}
)");
  const std::string entry = R"([[reduction]]
ops = [["argmax", "nanstd"]]
expression = "2 * x0"
views.x0 = "big-endian float32 as int16"
mask = "big-endian float32 as bool"
)";
  const Recipe pinned{.name = "argmax+nanstd-int16-expression-masked-along",
                      .source = recipe.source,
                      .headers = {{"entry.toml", entry}},
                      .defines = {{"KERNKEEP_KERNEL_ABI", "3"},
                                  {"KERNKEEP_USES_along", "1"},
                                  {"KERNKEEP_USES_argmax", "1"},
                                  {"KERNKEEP_USES_expression", "1"},
                                  {"KERNKEEP_USES_std", "1"},
                                  {"KERNKEEP_USES_together", "1"}},
                      .options = {"-Ovector"},
                      .entries = {"kernkeep_reduction"}};
  EXPECT_TRUE(recipe == pinned) << recipe.name;
}

TEST(Kernels, OncePreparedAreNotLookedForAgain) {
  const auto loaded = [](const Runtime& runtime) {
    return runtime.statistics().compiles + runtime.statistics().hits;
  };
  Random random(2);
  const Runtime for_all(shared_settings());
  reduction_of(common_ops, {}, for_all).prepare(many_ones(), Cover::every_layout);
  for (int trial = 0; trial < 60; ++trial) {
    Problem problem = draw_problem(random, {common_ops}, {}, 3000);
    problem.options.fill = 0.0;
    if (product(problem.values.shape()) == 0) continue;
    const Runtime for_one(shared_settings());
    const Reduction reduction = reduction_of(common_ops, problem.options, for_one);
    reduction.prepare(problem.input());
    const std::uint64_t prepared = loaded(for_one);
    reduction.run(problem.input());
    ASSERT_EQ(loaded(for_one), prepared) << problem.describe();
    reduction_of(common_ops, problem.options, for_all).run(problem.input());
  }
  EXPECT_EQ(loaded(for_all), mergeable_loop_shapes().size());
}

TEST(Kernels, ArePreparedWithoutReadingTheElements) {
  const GuardedMemory nothing(0);
  const Runtime runtime(shared_settings());
  reduction_of({Op::sum}, {}, runtime).prepare(View(nothing.bytes().data(), DType::float64, {99}));
  EXPECT_EQ(runtime.statistics().compiles + runtime.statistics().hits, 1U);
}

TEST(Kernels, ThatAreMissingAreNamedWhenCompilingIsOff) {
  EXPECT_REFUSED(not_cached, "sum", sums_many_ones({}, Runtime({.no_compile = true})));
}

TEST(Targets, AllGiveTheSameBits) {
  const std::string on_host = fingerprints(shared_runtime());
  for (const Target target : {Target::x86_64, Target::x86_64_v2, Target::x86_64_v3}) {
    if (target == host_target() || !runs_on(target, host_target())) continue;
    EXPECT_EQ(fingerprints(runtime_with([&](Settings& s) { s.target = target; })), on_host)
        << name_of(target);
  }
}

using SameBits = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(SameBits);

TEST_P(SameBits, ComeFromAnyNumberOfThreads) {
  Random random(seed());
  for (const Index wanted : {40, 50'001}) {  // Many short rows, and a few long ones.
    const Index length = length_near(wanted);
    const Problem problem = arranged(rough_rows(random, 900'000 / length, length));
    for (const std::vector<Op>& ops : {common_ops, {Op::median}}) {
      const std::uint64_t serial = fingerprint_of(ops, problem, {.threads = 1});
      for (const int threads : {2, 3, 8}) {
        EXPECT_EQ(fingerprint_of(ops, problem, {.threads = threads}), serial) << threads;
        EXPECT_EQ(fingerprint_of(ops, problem, on_plain_threads(threads)), serial) << threads;
      }
    }
  }
}

TEST_P(SameBits, ComeFromAnyAlignment) {
  Random random(seed());
  const auto rows = rough_rows(random, 19, length_near(1001));
  const std::uint64_t aligned = fingerprint_of(common_ops, arranged(rows, {}, {.at_end = false}));
  for (const std::size_t gap : {1, 4, 8, 24, 32, 63}) {
    EXPECT_EQ(fingerprint_of(common_ops, arranged(rows, {}, {.at_end = false, .gap = gap})),
              aligned);
  }
}

TEST_P(SameBits, ComeFusedOrAlone) {
  Random random(seed());
  for (const Index wanted : {33, 20'000}) {
    const Problem problem = arranged(rough_rows(random, 19, length_near(wanted)));
    const auto fused = reduction_of(common_ops, problem.options).run(problem.input());
    EXPECT_EQ(fingerprint_of({Op::sum}, problem), fingerprint({fused[0]}));
    EXPECT_EQ(fingerprint_of({Op::std}, problem), fingerprint({fused[3]}));
  }
}

TEST(Threads, ShareOneResultWithoutChangingItsBits) {
  Random random(3);
  const Field field({}, {400'003, 3}, random.rough(1'200'009));
  for (const Dims& axes : {Dims{0, 1}, Dims{0}}) {
    const Problem problem{field, {.axes = axes}};
    EXPECT_TRUE(agrees_with_oracle(common_ops, problem));
    const std::uint64_t serial = fingerprint_of(common_ops, problem, {.threads = 1});
    for (const int threads : {2, 3, 8}) {
      EXPECT_EQ(fingerprint_of(common_ops, problem, {.threads = threads}), serial);
      EXPECT_EQ(fingerprint_of(common_ops, problem, on_plain_threads(threads)), serial);
    }
  }
}

TEST(Threads, OfTheHostGetLargeInputsAndNotSmallOnes) {
  std::size_t tasks = 0;
  Options options{.execution = on_plain_threads(3)};
  options.execution.scheduler = [&](std::size_t count, const auto& task) {
    tasks += count;
    for (std::size_t i = 0; i < count; ++i) task(i);
  };
  EXPECT_THAT(result_of(Op::sum, many_ones().slice(0, {0, 5000}), options), are({5000}));
  EXPECT_EQ(tasks, 0U);
  EXPECT_TRUE(sums_many_ones(options));
  EXPECT_GE(tasks, 3U);
}

TEST(Threads, AreStartedOnlyForLargeInputsAndWithinTheLimit) {
  const std::ptrdiff_t before = threads_in_process();
  EXPECT_THAT(result_of(Op::sum, many_ones().slice(0, {0, 5000})), are({5000}));
  EXPECT_TRUE(sums_many_ones({.execution = {.threads = 1}}));
  EXPECT_TRUE(sums_many_ones({}, runtime_with([](Settings& s) { s.threads = 1; })));
  EXPECT_EQ(threads_in_process(), before);
  EXPECT_TRUE(sums_many_ones());
  if (std::thread::hardware_concurrency() > 1) {
    EXPECT_GT(threads_in_process(), 1);
  }
}

TEST(Threads, OfTheHostShareOneCompileAndFiftyNewReductionsNeedNone) {
  const Scratch cache;
  const Runtime cold({.cache_dir = cache.path()});
  on_threads(12, [&](int) {
    for (int round = 0; round < 3; ++round) EXPECT_TRUE(sums_many_ones({}, cold));
  });
  EXPECT_EQ(cold.statistics().compiles, 1U);
  for (int round = 0; round < 50; ++round) {
    const Runtime warm({.cache_dir = cache.path()});
    EXPECT_EQ(reduce(Op::sum, many_ones().slice(0, {0, 99}), {}, warm).item<double>(), 99);
    EXPECT_EQ(warm.statistics().compiles, 0U);
  }
}

TEST(Threads, OfTheHostsOwnArenaMayEachRunAParallelReductionOnAColdKernel) {
  const Runtime cold(Settings{});
  const tbb::global_control even_on_few_cores(tbb::global_control::max_allowed_parallelism, 4);
  tbb::task_arena(4).execute(
      [&] { tbb::parallel_for(0, 24, [&](int) { EXPECT_TRUE(sums_many_ones({}, cold)); }); });
  EXPECT_EQ(cold.statistics().compiles, 1U);
}

TEST(Threads, AreNotMissedByTheChildOfAFork) {
  ASSERT_TRUE(sums_many_ones());
  EXPECT_TRUE(succeeds_in_child([] { return sums_many_ones() && threads_in_process() == 1; }));
  EXPECT_TRUE(succeeds_in_child([] { return sums_many_ones({}, Runtime(Settings{})); }));
  EXPECT_TRUE(sums_many_ones());
}

TEST(Threads, ThatAreBusyDuringAForkDoNotHangTheChild) {
  ASSERT_TRUE(sums_many_ones());
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(sums_many_ones());
  });
  for (int round = 0; round < effort(10, 200); ++round) {
    ASSERT_TRUE(succeeds_in_child([] { return sums_many_ones(); }));
  }
}

/// Reduces `problem` in random pieces along its first axis, which it must reduce.
std::vector<Array> run_in_pieces(Random& random, const Reduction& reduction, const Problem& problem,
                                 Index elements_in_a_row) {
  const Index rows = problem.values.shape()[0];
  std::vector<Array> states;
  for (Index start = 0; start < rows;) {
    const Slice range{start, std::min(start + random.edge(0, rows), rows)};
    Input piece(problem.values.view().slice(0, range));
    if (problem.mask) piece = piece.where(problem.mask->view().slice(0, range));
    states.push_back(reduction.partial(piece, start * elements_in_a_row));
    start = *range.stop;
  }
  std::vector<View> views;
  views.reserve(states.size());
  for (const Array& state : states) views.push_back(state.view());
  const Array merged = reduction.merge(problem.input(), views);
  return reduction.finish(problem.input(), merged.view());
}

TEST(Pieces, MergeToTheResultOfTheWhole) {
  const Signature masked{.ops = {Op::nansum, Op::nanprod, Op::nanstd, Op::nanargmin, Op::count},
                         .values = {DType::float32},
                         .masked = true};
  for (int trial = 0; trial < effort(100, 1000); ++trial) {
    Random random(seed_for(trial));
    const Signature signature = trial % 2 == 0 ? masked : Signature{common_ops};
    const Dims shape{random.edge(1, 300), random.edge(1, 70)};
    const bool all_axes = random.chance(0.4);
    const Index length = all_axes ? product(shape) : shape[0];
    Problem problem{Field(signature.values, shape,
                          random.values(signature.values.stored, product(shape), length),
                          draw_layout(random, 2)),
                    {.axes = all_axes ? Dims{0, 1} : Dims{0},
                     .keepdims = random.chance(0.3),
                     .ddof = 1,
                     .min_count = random.pick<Index>({0, length / 2}),
                     .fill = -1.0}};
    if (signature.masked) {
      problem.mask =
          Field({DType::boolean}, shape, random.values(DType::boolean, product(shape), 2));
    }
    const Reduction reduction = reduction_of(signature.ops, problem.options);
    ASSERT_TRUE(match(run_in_pieces(random, reduction, problem, length / shape[0]),
                      predict(signature.ops, problem)))
        << "trial " << trial << "\n"
        << problem.describe();
  }
}

TEST(Pieces, HaveStatesThatAnotherTargetCanFinishFromAnyAddress) {
  const Problem problem{Field({}, {3, 50}, Random(4).rough(150)), {.axes = Dims{1}}};
  const Array states = reduction_of(common_ops, problem.options).partial(problem.input());
  ASSERT_EQ(states.dtype(), DType::uint8);
  ASSERT_THAT(states.shape(), ElementsAre(3, testing::Gt(0)));
  const Field moved({DType::uint8}, states.shape(), values_of(states.view()), {.gap = 1});
  const Runtime least = runtime_with([](Settings& settings) {
    if (host_target() != Target::aarch64) settings.target = Target::x86_64;
  });
  const Reduction elsewhere = reduction_of(common_ops, problem.options, least);
  EXPECT_EQ(values_of(elsewhere.partial(problem.input()).view()), moved.values());
  EXPECT_EQ(fingerprint(elsewhere.finish(problem.input(), moved.view())),
            fingerprint_of(common_ops, problem));
}

TEST(Pieces, RefuseWhatCannotBeMerged) {
  const View view = many_ones().slice(0, {0, 40});
  EXPECT_REFUSED(invalid_argument, "median", reduction_of({Op::median}).partial(view));
  EXPECT_REFUSED(invalid_argument, "groups",
                 reduction_of({Op::sum}, {.groups = Groups(std::vector{0, 2})}).partial(view));
  const Reduction reduction = reduction_of(common_ops);
  const Array state = reduction.partial(view);
  const View two = state.view().broadcast_to({2, state.size()});
  EXPECT_REFUSED(invalid_argument, "state", reduction.merge(view, {}));
  EXPECT_REFUSED(invalid_argument, "shape", reduction.merge(view, std::vector{state.view(), two}));
  EXPECT_REFUSED(invalid_argument, "state", reduction.finish(view, state.view().slice(0, {1})));
  EXPECT_REFUSED(invalid_argument, "state", reduction.finish(view, state.view().select(0, 0)));
  EXPECT_REFUSED(invalid_argument, "state", reduction.finish(view, view));
}

}  // namespace
}  // namespace kernkeep::test
