// A thread keeps its recent plans. Whatever it kept, each call must give its own results.

#include <numeric>
#include <thread>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

constexpr std::array<double, 6> six{1, 2, 3, 4, 5, 6};

TEST(Plans, HoldNoAddress) {
  const std::vector<double> other{10, 20, 30, 40, 50, 60};
  EXPECT_THAT(result_of(Op::sum, six), are({21}));
  EXPECT_THAT(result_of(Op::sum, other), are({210}));
}

TEST(Plans, AreToldApartByEachOption) {
  const View matrix(six.data(), {2, 3});
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(result_of(Op::sum, matrix, {.axes = Dims{0}}), are({5, 7, 9}));
    EXPECT_THAT(result_of(Op::sum, matrix, {.axes = Dims{1}}), are({6, 15}));
    EXPECT_THAT(result_of(Op::sum, matrix, {.axes = Dims{}}), are({1, 2, 3, 4, 5, 6}));
    EXPECT_THAT(result_of(Op::sum, matrix), are({21}));
    EXPECT_EQ(reduce(Op::sum, matrix, {.keepdims = true}, shared_runtime()).shape(), (Dims{1, 1}));
    EXPECT_THAT(result_of(Op::sum, matrix, {.min_count = 7}), are({nan}));
    EXPECT_THAT(result_of(Op::sum, matrix, {.min_count = 7, .fill = 1.0}), are({1}));
    EXPECT_THAT(result_of(Op::sum, matrix, {.min_count = 7, .fill = 2.0}), are({2}));
    EXPECT_THAT(result_of(Op::var, six, {.ddof = 1}), are({3.5}));
    EXPECT_THAT(result_of(Op::var, six, {.ddof = 2}), are({4.375}));
    EXPECT_THAT(result_of(Op::quantile, six, {.q = 0}), are({1}));
    EXPECT_THAT(result_of(Op::quantile, six, {.q = 1}), are({6}));
    EXPECT_EQ(reduce(Op::quantile, six, {.q = {1.0}}, shared_runtime()).shape(), Dims{1});
    EXPECT_THAT(result_of(Op::argmax, six), are({5}));
    EXPECT_THAT(result_of(Op::argmax, six, {.origin = 1}), are({6}));
    EXPECT_REFUSED(invalid_argument, "threads cannot be -1",
                   result_of(Op::argmax, six, {.execution = {.threads = -1}}));
  }
}

TEST(Plans, AreToldApartByStridesTypesAndExpressions) {
  const View square(six.data(), {2, 2});
  const Options rows{.axes = Dims{1}};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(result_of(Op::sum, square, rows), are({3, 7}));
    EXPECT_THAT(result_of(Op::sum, square.transpose(), rows), are({4, 6}));
    EXPECT_THAT(result_of(Op::sum, square.cast(DType::boolean), rows), are({2, 2}));
    EXPECT_THAT(result_of(Op::sum, Input::expression("x + 1", {{"x", square}}), rows), are({5, 9}));
    EXPECT_THAT(result_of(Op::sum, Input::expression("x - 1", {{"x", square}}), rows), are({1, 5}));

    std::vector<double> out(4);
    const Reduction sum = reduction_of({Op::sum}, rows);
    sum.run(square, {{Output(out.data(), {2})}});
    sum.run(square, {{Output(&out[3], DType::float64, {2}, {-8})}});
    EXPECT_THAT(out, testing::ElementsAre(3, 7, 7, 3));
  }
}

TEST(Plans, DoNotMistakeNewGroupsForThoseThatAreGone) {
  for (std::int64_t cut = 0; cut <= 6; ++cut) {
    // The longer group is over the limit of a short one for some cuts only.
    const std::vector<double> ones(260, 1);
    const Groups groups(std::vector<std::int64_t>{0, cut, 260});
    EXPECT_THAT(result_of(Op::sum, ones, {.groups = groups}),
                are({static_cast<Number>(cut), static_cast<Number>(260 - cut)}));
  }
}

TEST(Plans, DoNotLendOneRuntimesKernelsToAnother) {
  EXPECT_THAT(result_of(Op::sum, six), are({21}));
  EXPECT_REFUSED(not_cached, "sum-float64",
                 reduce(Op::sum, six, {}, Runtime({.no_compile = true})));
}

TEST(Plans, ServeMoreLayoutsThanAreKept) {
  std::vector<double> values(200);
  std::iota(values.begin(), values.end(), 1);
  for (int round = 0; round < 2; ++round) {
    for (std::int64_t n = 1; n <= 200; ++n) {
      const Number total = static_cast<Number>(n * (n + 1)) / 2;
      ASSERT_THAT(result_of(Op::sum, View(values.data(), {n})), are({total}));
    }
  }
}

TEST(Plans, OutliveTheCallsThatAHostsSchedulerMakesMeanwhile) {
  const std::vector<double> ones(1 << 19, 1);
  const auto scheduler = [&](std::size_t count, const std::function<void(std::size_t)>& task) {
    for (std::int64_t n = 1; n <= 100; ++n) result_of(Op::sum, View(ones.data(), {n}));
    for (std::size_t i = 0; i < count; ++i) task(i);
  };
  EXPECT_THAT(result_of(Op::sum, ones, {.execution = {2, scheduler}}), are({1 << 19}));
}

TEST(Plans, AreNotMissedByADestructorThatRunsAfterTheirs) {
  struct AtThreadExit {
    // NOLINTNEXTLINE(bugprone-exception-escape): that would fail the test, as it should.
    ~AtThreadExit() { *result = reduce(Op::sum, six, {}, shared_runtime()).item<double>(); }
    double* result;
  };
  double result = 0;
  std::thread([&] {
    thread_local const AtThreadExit earlier{&result};
    result_of(Op::sum, six);
  }).join();
  EXPECT_EQ(result, 21);
}

}  // namespace
}  // namespace kernkeep::test
