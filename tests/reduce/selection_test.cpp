// The work that selection does, counted in keys partitioned.

#include <algorithm>
#include <numeric>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

constexpr const char* counting_source = R"(
#include <kernkeep/kernels/simd/selection.hpp>
namespace kernkeep::kernels {

Index work;

// The keys are below 2^63, so the signed form does the real work.
template <>
Span partition(const u64* from, u64* to, u64 pivot, Span span) {
  work += span.end - span.begin;
  return partition<i64>((const i64*)from, (i64*)to, pivot, span);
}

extern "C" Index select_counting(u64* keys, Index size, const Index* ranks, Index count, u64* found) {
  Wanted wanted[100];
  for (Index i = 0; i < count; ++i) wanted[i] = {ranks[i], i};
  work = 0;
  select_ranks(keys, keys + size, {0, size}, wanted, wanted + count, found);
  return work;
}

// Follows the sampled pivots, and lowers each key that is about to be one. At first key i is
// size + i, and `buffers` has room for twice as many.
extern "C" void spoil_pivots(u64* keys, Index size, u64* buffers) {
  u64* from = buffers;
  for (Index i = 0; i < size; ++i) from[i] = keys[i];
  u64 lowered = 0;
  for (Span span{0, size}; span.begin < size / 2;) {
    u64 pivot;
    while ((pivot = choose_pivot(from, span)) >= size) {
      Index at = span.begin;
      while (from[at] != pivot) ++at;
      from[at] = keys[pivot - size] = lowered++;
    }
    u64* to = from == buffers ? buffers + size : buffers;
    span.begin = partition(from, to, pivot, span).end;
    from = to;
  }
}

})";

using Keys = std::vector<std::uint64_t>;

class Selection : public testing::Test {
 protected:
  static constexpr Index size = 8192;

  Keys against_the_pivots() const {
    Keys keys(size);
    std::iota(keys.begin(), keys.end(), size);
    Keys buffers(2 * size);
    kernel_.function<void(std::uint64_t*, Index, std::uint64_t*)>("spoil_pivots")(keys.data(), size,
                                                                                  buffers.data());
    return keys;
  }

  /// Checks the keys that are found, and gives the work in passes over all the keys.
  double passes(const Keys& keys, const std::vector<Index>& ranks) const {
    Keys buffers = keys;
    buffers.resize(2 * size);
    Keys found(ranks.size());
    const Index work =
        kernel_.function<Index(std::uint64_t*, Index, const Index*, Index, std::uint64_t*)>(
            "select_counting")(buffers.data(), size, ranks.data(), std::ssize(ranks), found.data());
    Keys sorted = keys;
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < ranks.size(); ++i) EXPECT_EQ(found[i], sorted[ranks[i]]);
    return static_cast<double>(work) / size;
  }

 private:
  Kernel kernel_ =
      shared_runtime().compile({.name = "counted-selection",
                                .source = counting_source,
                                // Only a reduction's recipe is shown the kernels' headers.
                                .defines = {{"KERNKEEP_KERNEL_ABI", "3"}},
                                .entries = {"select_counting", "spoil_pivots"}});
};

TEST_F(Selection, IsLinearOnKeysThatAreOrderedAgainstItsPivots) {
  Keys keys = against_the_pivots();
  std::vector<Index> many;
  for (Index rank = 0; rank < size; rank += 100) many.push_back(rank);
  EXPECT_LT(passes(keys, {size / 2}), 12);
  EXPECT_LT(passes(keys, many), 24);

  // With an outlier at each power of two, halving the range of the keys gains little either.
  int bit = 15;
  for (std::uint64_t& key : keys) {
    if (key >= size && bit < 63) key = std::uint64_t{1} << bit++;
  }
  EXPECT_LT(passes(keys, {size / 2}), 140);
}

TEST_F(Selection, TakesAboutThreePassesOnShuffledKeys) {
  Random random(seed_for(0));
  Keys keys(size);
  std::iota(keys.begin(), keys.end(), 0);
  double total = 0;
  for (int trial = 0; trial < 40; ++trial) {
    random.shuffle(keys);
    total += passes(keys, {size / 2});
  }
  EXPECT_LT(total / 40, 3.2);
}

TEST_F(Selection, FindsTheMedianOfSuchKeysOfEitherSign) {
  std::vector<std::int64_t> values;
  for (const std::uint64_t key : against_the_pivots()) {
    const auto value = static_cast<std::int64_t>(key);
    values.push_back(value - 100);
    if (value == 0) values.back() = INT64_MIN;
    if (value == 2 * size - 1) values.back() = INT64_MAX;
  }
  const Numbers median = result_of(Op::median, values);
  std::ranges::sort(values);
  EXPECT_THAT(median, are({static_cast<Number>(values[size / 2 - 1] + values[size / 2]) / 2}));
}

}  // namespace
}  // namespace kernkeep::test
