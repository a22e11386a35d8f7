// The manual promises that 64 KiB of stack are enough.

#include <pthread.h>

#include <algorithm>
#include <numeric>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#elif defined(__has_feature)
// NOLINTNEXTLINE(misc-redundant-expression): both are false in a plain build.
constexpr bool sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool sanitized = false;
#endif

/// A sanitizer makes our frames several times larger, though not those of kernels.
constexpr std::size_t least_stack = std::size_t{sanitized ? 256 : 64} << 10;

void on_small_stack(std::function<void()> body) {
  pthread_attr_t attributes{};
  ::pthread_attr_init(&attributes);
  // AArch64 allows no less than 128 KiB.
  const std::size_t size = std::max<std::size_t>(least_stack, PTHREAD_STACK_MIN);
  ASSERT_EQ(::pthread_attr_setstacksize(&attributes, size), 0);
  ::pthread_attr_setguardsize(&attributes, 4 << 20);  // So that no frame can leap over it.
  const auto call = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(::pthread_create(&thread, &attributes, call, &body), 0);
  ::pthread_join(thread, nullptr);
  ::pthread_attr_destroy(&attributes);
}

/// A sum, times `factor`, in the largest State that is allowed.
Reducer hungry_sum(int factor) {
  return CustomReducer{.name = "sum" + std::to_string(factor), .source = R"(
    struct State { double bins[128]; };
    State init() { return {}; }
    void step(State& s, T x) { s.bins[int(x) % 128] += x; }
    void merge(State& s, const State& t) { for (int i = 0; i < 128; ++i) s.bins[i] += t.bins[i]; }
    double finish(const State& s, Index) {
      double sum = 0;
      for (double bin : s.bins) sum += bin;
      return sum * )" + std::to_string(factor) + "; }"};
}

using SmallStack = LoopShapeTest;
KERNKEEP_IN_EVERY_LOOP_SHAPE(SmallStack);

TEST_P(SmallStack, IsEnoughForBuiltInOperationsOnThreads) {
  Random random(seed());
  const Index length = length_near(300);
  std::vector<Numbers> rows(300'000 / length, random.rough(length));
  Problem problem = arranged(rows);
  problem.options.execution.threads = 2;
  for (const std::vector<Op>& ops : {common_ops, {Op::median}}) {
    const Reduction reduction = reduction_of(ops, problem.options, Runtime(shared_settings()));
    std::vector<Array> results;
    on_small_stack([&] { results = reduction.run(problem.input()); });
    EXPECT_EQ(fingerprint(results), fingerprint(reduction.run(problem.input())));
  }
}

TEST_P(SmallStack, IsEnoughForFusedStatesOfTheLargestSize) {
  // One loop shape for each kernel template.
  const std::set<std::string_view> templates{"along", "across", "groups", "stack"};
  const int count = templates.contains(GetParam()) ? effort(8, 32) : 1;
  std::vector<Reducer> reducers;
  for (int i = 1; i <= count; ++i) reducers.push_back(hungry_sum(i));
  std::vector<Numbers> rows(21, Numbers(length_near(9000)));
  for (std::size_t r = 0; r < rows.size(); ++r) std::iota(rows[r].begin(), rows[r].end(), r);
  const Problem problem = arranged(rows);

  std::vector<Array> results;
  on_small_stack([&] {
    results = Reduction(reducers, problem.options, shared_runtime()).run(problem.input());
  });
  ASSERT_EQ(std::ssize(results), count);
  const Numbers sums = results_of(common_ops, problem.input(), problem.options).front();
  for (int i = 0; i < count; ++i) {
    Numbers expected = sums;
    for (Number& sum : expected) sum *= i + 1;
    EXPECT_EQ(values_of(results[i].view()), expected);
  }
}

TEST(SmallStacks, AreEnoughToCompile) {
  const std::vector<double> values{1, 2, 3};
  on_small_stack(
      [&] { EXPECT_EQ(reduce(Op::sum, values, {}, Runtime(Settings{})).item<double>(), 6); });
}

TEST(SmallStacks, AreEnoughForTheDeepestExpression) {
  std::string text = "x";
  // Each level has a value of its own, which the kernel must keep until the innermost is done.
  for (int level = 64; level > 0; --level)
    text.insert(0, std::to_string(level) + " * x + (") += ")";
  const std::vector<double> ones(100, 1);
  on_small_stack([&] {
    EXPECT_THAT(result_of(Op::sum, Input::expression(text, {{"x", ones}})),
                are({100 * (1 + 64 * 65 / 2.0)}));
  });
}

TEST(SmallStacks, AreEnoughForExactSumsInPieces) {
  const std::vector<double> values{1e300, 3, 5, -1e300};
  const std::vector<double> weights(4, 2);
  const Input input = Input(values).weighted(weights);
  const Reduction reduction = reduction_of(std::vector(effort(1U, 6U), Op::exact_mean));
  std::vector<Array> results;
  on_small_stack([&] { results = reduction.finish(input, reduction.partial(input).view()); });
  ASSERT_FALSE(results.empty());
  for (const Array& result : results) EXPECT_EQ(result.item<double>(), 2);
}

TEST(SmallStacks, AreEnoughForTheMostReducersInPieces) {
  const std::vector<double> values{1, 3, 5, 7};
  const std::vector<double> weights(4, 2);
  const Input input = Input(values).weighted(weights);
  const Reduction reduction = reduction_of(std::vector(32, Op::nanvar));
  std::vector<Array> results;
  on_small_stack([&] {
    const Array state = reduction.partial(input);
    const Array merged = reduction.merge(input, std::vector{state.view(), state.view()});
    results = reduction.finish(input, merged.view());
  });
  ASSERT_EQ(results.size(), 32U);
  for (const Array& result : results) EXPECT_EQ(result.item<double>(), 5);
}

}  // namespace
}  // namespace kernkeep::test
