// A host may trap exceptions, flush subnormal numbers or round otherwise. It gets the same bits as
// any other, and its modes and flags stay as they were.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <limits>
#include <thread>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"
#include "support/files.hpp"
#include "support/floating_point.hpp"
#include "support/host.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

using Results = std::vector<Array>;

/// Expects `compute` to give the same bits, or the same error, in every environment.
void expect_the_same_in_all_modes(const std::function<Results()>& compute) {
  std::optional<std::pair<std::uint64_t, std::string>> by_default;
  for (const Modes& modes : host_modes) {
    Results results;
    std::string error;
    EXPECT_TRUE(keeps(modes, [&] {
      try {
        results = compute();
      } catch (const Error& refusal) {
        error = refusal.what();
      }
    })) << modes.name;
    const std::pair outcome(fingerprint(results), error);
    EXPECT_EQ(outcome, by_default.value_or(outcome)) << modes.name;
    if (!by_default) by_default = outcome;
  }
}

/// The signatures are those of the other property tests, whose kernels are then in the cache.
void check_random_problems(const Signature& signature, int trials) {
  for (int trial = 0; trial < trials && !testing::Test::HasFailure(); ++trial) {
    Random random(seed_for(trial));
    const Problem problem = draw_problem(random, signature, {}, trial % 20 == 19 ? 400'000 : 2000);
    SCOPED_TRACE(problem.describe());
    ASSERT_TRUE(agrees_with_oracle(signature.ops, problem));
    const Input input = problem.input();
    expect_the_same_in_all_modes(
        [&] { return reduction_of(signature.ops, problem.options).run(input); });
  }
}

TEST(HostModes, ChangeNoBitOfRandomFusedReductions) {
  check_random_problems({common_ops}, effort(60, 1000));
}

TEST(HostModes, ChangeNoBitOfRandomMaskedReductions) {
  check_random_problems({.ops = {Op::nansum, Op::nanprod, Op::nanstd, Op::nanargmin, Op::count},
                         .values = {DType::float32},
                         .masked = true},
                        effort(60, 1000));
}

TEST(HostModes, ChangeNoBitOfRandomOrderStatistics) {
  check_random_problems({{Op::nanquantile, Op::median}}, effort(60, 1000));
}

TEST(HostModes, DoNotFlushASumOfSubnormalNumbersOnAnyThreads) {
  const std::vector<float> tiny(1 << 22, 1e-40F);
  const tbb::global_control even_on_one_core(tbb::global_control::max_allowed_parallelism, 2);
  const auto sum = [&](const Execution& execution) {
    return reduction_of({Op::sum}, {.execution = execution}).run(tiny);
  };
  const float expected = std::ldexp(1e-40F, 22);
  EXPECT_EQ(sum({.threads = 2})[0].item<float>(), expected);
  // Its threads inherit the host's modes.
  const Execution hosts_own = on_plain_threads(3);
  for (const Execution& execution : {Execution{1}, Execution{2}, hosts_own}) {
    expect_the_same_in_all_modes([&] { return sum(execution); });
  }
  std::thread([&] {
    expect_the_same_in_all_modes(
        [&] { return tbb::task_arena(2).execute([&] { return sum({}); }); });
  }).join();
}

TEST(HostModes, AreInForceWhileItsSchedulerRuns) {
  const std::vector<double> thirds(1 << 20, 1.0 / 3);
  for (const Modes& modes : host_modes) {
    const auto traps_and_rounding = [] { return std::pair(::fegetexcept(), std::fegetround()); };
    std::pair outside(-1, -1);
    std::pair inside(-2, -2);
    const Execution execution{2, [&](std::size_t count, const auto& task) {
                                for (std::size_t i = 0; i < count; ++i) task(i);
                                inside = traps_and_rounding();
                              }};
    EXPECT_TRUE(keeps(modes, [&] {
      outside = traps_and_rounding();
      reduction_of({Op::sum}, {.execution = execution}).run(thirds);
    }));
    EXPECT_EQ(inside, outside) << modes.name;
  }
}

TEST(HostModes, ReachNoOptionExpressionOrPiece) {
  const std::vector<float> values{1, 2, 4, 1e-40F};
  const std::vector<float> none;
  const double quiet = std::numeric_limits<double>::quiet_NaN();
  const double signalling = std::numeric_limits<double>::signaling_NaN();
  for (const double number : {33.3, 1e-310, 1e-40, 1e300, quiet, signalling}) {
    SCOPED_TRACE(number);
    expect_the_same_in_all_modes(
        [&] { return reduction_of({Op::percentile}, {.q = number}).run(values); });
    expect_the_same_in_all_modes(
        [&] { return Results{reduce(Op::var, values, {.ddof = number}, shared_runtime())}; });
    expect_the_same_in_all_modes(
        [&] { return reduction_of({Op::var}, {.fill = number}).run(none); });
  }
  expect_the_same_in_all_modes([&] {
    const Input input = Input::expression("x * (0.1 + 1 / 3) + 1e-40 / 3", {{"x", values}});
    const Reduction reduction = reduction_of({Op::std});
    reduction.prepare(input);
    const Array state = reduction.partial(input);
    const Array merged = reduction.merge(input, std::vector{state.view(), state.view()});
    return reduction.finish(input, merged.view());
  });
}

TEST(HostModes, ReachNoReducerOfTheUsersAndAreSafeFromIt) {
  const Reducer thirds(CustomReducer{
      .source = "double reduce(T* x, Index) { return x[0] / 3 + 1 / (1 / (x[1] - 2)); }",
      .kind = CustomReducer::Kind::gathered});
  const std::vector<double> values{1, 2};
  EXPECT_THAT(result_of(thirds, values), are({1.0 / 3}));
  expect_the_same_in_all_modes(
      [&] { return Results{reduce(thirds, values, {}, shared_runtime())}; });
}

// NOLINTBEGIN(concurrency-mt-unsafe): it is in a process of its own.
TEST(HostModes, ReachNoSettingCompileCacheOrLog) {
  for (const Modes& modes : {host_modes[0], host_modes[2]}) {
    in_own_process([&] {
      const Scratch scratch;
      ::setenv("KERNKEEP_CACHE_DIR", (scratch / "cache").c_str(), 1);
      ::setenv("KERNKEEP_LOG", (scratch / "log").c_str(), 1);
      ::setenv("KERNKEEP_MAX_SIZE", "0.1G", 1);
      ::setenv("KERNKEEP_MAX_FILES", "0", 1);
      write_file(scratch / "f.h", "void f() {}");
      Recipe recipe = c_kernel("#include \"f.h\"");
      int traps_changed_for_producer = -1;
      Statistics cold;
      Statistics warm;
      EXPECT_TRUE(keeps(modes, [&] {
        const int traps = ::fegetexcept();
        const Settings settings = Settings::from_environment();
        add_includes(recipe, {scratch.path()});
        for (Statistics* statistics : {&cold, &warm}) {
          const Runtime runtime(settings);
          runtime.compile(recipe);
          *statistics = runtime.statistics();
        }
        Store(settings).get_or_create("test", "key", [&] {
          traps_changed_for_producer = ::fegetexcept() ^ traps;
          return "bytes";
        });
        Store(settings).find("test", "key");
      })) << modes.name;
      EXPECT_EQ(traps_changed_for_producer, 0);
      EXPECT_GT(cold.compile_seconds, 0);
      EXPECT_EQ(warm.hits, 1U);
    });
  }
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace kernkeep::test
