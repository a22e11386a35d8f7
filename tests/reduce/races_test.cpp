// Many threads on shared views, groups and reductions, for ThreadSanitizer and Helgrind. Neither
// can follow oneTBB, so the blocks run on plain threads.

#include <algorithm>

#include "reduce/checks.hpp"
#include "support/scratch.hpp"
#include "support/threads.hpp"

namespace kernkeep::test {
namespace {

using enum DType;

/// Enough elements that the blocks are shared out, even of every other column.
constexpr Index rows = 600;
constexpr Index columns = 2000;

class Races : public testing::Test {
 protected:
  Races() {
    for (Index i = 0; i < rows * columns; ++i)
      values_[i] = static_cast<double>(i % 1009) * 0.75 - 300;
  }

  View field() const { return {values_.data(), {rows, columns}}; }

  /// Has several threads sum `view` along each axis at once, and compares with `converted`, which
  /// gives what the view shows at a row and column. The values are whole, so sums are exact.
  static void check_sums(const Runtime& runtime, const View& view, const auto& converted) {
    std::vector<double> sums[] = {std::vector<double>(view.shape()[1]),
                                  std::vector<double>(view.shape()[0])};
    for (std::size_t row = 0; row < sums[1].size(); ++row) {
      for (std::size_t column = 0; column < sums[0].size(); ++column) {
        const double value = converted(row, column);
        sums[0][column] += value;
        sums[1][row] += value;
      }
    }
    on_threads(4, [&](int thread) {
      const Index axis = thread % 2;
      const Array result = reduce(Op::sum, view.slice(0, {}),
                                  {.axes = Dims{axis}, .execution = on_plain_threads(3)}, runtime);
      EXPECT_TRUE(std::ranges::equal(result.values<double>(), sums[axis]));
    });
  }

  double truncated(Index row, Index column) const {
    return static_cast<double>(static_cast<Index>(values_[row * columns + column]));
  }

 private:
  std::vector<double> values_ = std::vector<double>(rows * columns);
};

TEST_F(Races, NoneOverASharedCastColdOrWarm) {
  const Scratch cache;
  const View view = field().cast(int64).cast(float64);
  for (const unsigned compiles : {2, 0}) {
    const Runtime runtime({.cache_dir = cache.path()});
    for (int round = 0; round < 2; ++round) {
      check_sums(runtime, view, [&](Index row, Index column) { return truncated(row, column); });
    }
    EXPECT_EQ(runtime.statistics().compiles, compiles);
  }
}

TEST_F(Races, NoneOverASharedSliceOfACastOfASlice) {
  const View view = field().slice(0, {.step = -1}).cast(uint64).slice(1, {1, {}, 2}).cast(float64);
  check_sums(Runtime(shared_settings()), view, [&](Index row, Index column) {
    return std::max(truncated(rows - 1 - row, 1 + 2 * column), 0.0);
  });
}

TEST_F(Races, NoneOverOnePreparedReductionWithSharedGroups) {
  std::vector<Index> labels(columns);
  for (Index i = 0; i < columns; ++i) labels[i] = i % 4 == 0 ? 0 : i % 97;  // Small, and one large.
  const View part = field().slice(0, {0, rows / 3});
  const std::vector ops{Op::sum, Op::median};
  Options options{.groups = Groups::from_labels(labels), .execution = {.threads = 1}};
  const std::vector<Numbers> serial = results_of(ops, part, options);

  options.execution = on_plain_threads(2);
  const Reduction reduction = reduction_of(ops, options, Runtime(shared_settings()));
  reduction.prepare(part);
  on_threads(4, [&](int) {
    const std::vector<Array> results = reduction.run(part);
    for (std::size_t i = 0; i < ops.size(); ++i) EXPECT_EQ(values_of(results[i].view()), serial[i]);
  });
}

TEST_F(Races, NoneWhenSeveralBlocksFindAMissingResult) {
  std::vector<Index> offsets(rows * columns / 4);
  for (Index g = 0; g < std::ssize(offsets); ++g) offsets[g] = 4 * (g - (g + 1) / 10'000);
  const View flat(field().data(), float64, {rows * columns});
  const Options options{.groups = Groups(offsets), .execution = on_plain_threads(4)};
  EXPECT_REFUSED(invalid_argument, "group 9998", results_of(common_ops, flat, options));
}

}  // namespace
}  // namespace kernkeep::test
