// What must hold in every domain, on both sides of each of the planners' thresholds: with empty
// groups, pieces that have no label, and no groups at all.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reduce/checks.hpp"
#include "reduce/fingerprints.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

constexpr std::array<Index, 18> threshold_widths{0,  1,  2,  3,  4,  5,   6,   7,   8,
                                                 11, 12, 15, 16, 17, 127, 128, 255, 256};
constexpr std::array<Index, 12> threshold_lengths{0,   1,   15,  16,  31,   32,
                                                  127, 128, 256, 257, 1100, 4097};

/// A matrix in either order of memory, and a way to reduce its axis 0.
struct Drawn {
  Drawn(Random& random, std::string_view domain, Index width)
      : length(random.pick(threshold_lengths)) {
    if (domain == "windows" && random.chance(0.5)) length = 3000;
    length = std::min(length, 300'000 / (width + 1));
    for (Index i = 0; i < length * width; ++i) numbers.push_back(random.uniform(-1, 3));
    values = random.chance(0.7) ? View(numbers.data(), {length, width})
                                : View(numbers.data(), {width, length}).transpose();
    if (domain == "windows") {
      const auto size = random.pick<Index>({1, 30, 41, 290, 365, 400, 401, 700, 1001, INT64_MAX});
      windows = random.chance(0.7) ? Windows(size) : Windows::centered(size);
    }
    count = random.pick<Index>({0, 1, 3, 17, width < 20 ? 1025 : 40});
    if (domain == "labels") draw_labels(random);
    if (domain == "lists") draw_lists(random);
  }

  void draw_labels(Random& random) {
    const Index labelled = count == 0 ? 0 : random.pick<Index>({0, length / 2, length, length});
    labels.assign(length, -1);
    for (Index i = 0; i < labelled; ++i) labels[i] = random.between(0, count - 1) / 2 * 2;
    options.groups = Groups::from_labels(labels, count);
  }

  void draw_lists(Random& random) {
    std::vector<Index> offsets{0};
    std::vector<Index> indices;
    for (Index group = 0; group < count; ++group) {
      const Index size =
          length == 0
              ? 0
              : random.pick<Index>({0, 0, 1, 9, count < 50 ? 256 : 2, count < 50 ? 257 : 3});
      for (Index i = 0; i < size; ++i) indices.push_back(random.between(0, length - 1));
      offsets.push_back(std::ssize(indices));
    }
    options.groups = Groups(offsets, indices);
  }

  Reduction reduction(const std::vector<Op>& ops, const Options& with) const {
    std::vector<Reducer> reducers;
    reducers.reserve(ops.size());
    for (const Op op : ops) reducers.push_back(windows ? Reducer(op).with_windows(*windows) : op);
    return {reducers, with, shared_runtime()};
  }

  /// How many values go into the results at `index` of axis 0.
  Index values_at(Index index) const {
    if (options.groups) return std::ssize(options.groups->members(index));
    if (!windows) return length;
    return std::min(windows->before(), index) + 1 + std::min(windows->after(), length - 1 - index);
  }

  Index length;
  Index count = 0;
  std::vector<double> numbers;
  View values{numbers};
  std::vector<Index> labels;
  std::optional<Windows> windows;
  Options options{.axes = Dims{0}, .keepdims = true};
};

class EveryDomain : public testing::TestWithParam<std::string_view> {
 protected:
  static void for_each_draw(int rounds, const auto& check) {
    for (int trial = 0; trial < rounds * std::ssize(threshold_widths) && !HasFailure(); ++trial) {
      Random random(seed_for(trial));
      const Drawn drawn(random, GetParam(), threshold_widths[trial % threshold_widths.size()]);
      SCOPED_TRACE(fmt::format("trial {}, shape {}, {} groups", trial,
                               to_string(drawn.values.shape()), drawn.count));
      check(random, drawn);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Of, EveryDomain, testing::Values("axes", "lists", "labels", "windows"),
                         loop_shape_name);

TEST_P(EveryDomain, AResultHasTheSameBitsFusedAndAlone) {
  for_each_draw(effort(3, 40), [](Random&, const Drawn& drawn) {
    Options options = drawn.options;
    options.fill = Index{-1};
    const std::vector<Array> fused = drawn.reduction(common_ops, options).run(drawn.values);
    for (std::size_t i = 0; i < common_ops.size(); ++i) {
      const Op op = common_ops[i];
      if (!effort(op == Op::mean || op == Op::std, true)) continue;
      EXPECT_EQ(fingerprint(drawn.reduction({op}, options).run(drawn.values)),
                fingerprint({fused[i]}))
          << name_of(op);
    }
  });
}

/// Expects `marked` to be `filled`, but for NaN or 0 and a mark wherever there are too few values.
void expect_marked(const Drawn& drawn, Index least, const Array& marked, const Array& filled) {
  const Numbers values = values_of(marked.view());
  const Numbers expected = values_of(filled.view());
  const Numbers mask =
      marked.missing() ? values_of(marked.missing()->view()) : Numbers(values.size());
  ASSERT_EQ(marked.shape(), filled.shape());
  ASSERT_EQ(marked.missing() != nullptr, std::ranges::count(mask, 1) > 0);
  const Index width = drawn.values.shape()[1];
  for (Index row = 0; row < marked.shape()[0]; ++row) {
    const bool is_missing = drawn.values_at(row) < least;
    for (Index i = row * width; i < (row + 1) * width; ++i) {
      const bool is_blank = marked.dtype() == DType::int64 ? values[i] == 0 : std::isnan(values[i]);
      const bool is_right = is_missing ? is_blank : values[i] == expected[i];
      if (!is_right || (mask[i] != 0) != is_missing)
        FAIL() << "at " << i << ": " << values[i] << ", mask " << mask[i];
    }
  }
}

TEST_P(EveryDomain, TheMaskMarksEachResultOfTooFewValues) {
  for_each_draw(effort(1, 20), [](Random& random, const Drawn& drawn) {
    Options options = drawn.options;
    options.min_count = random.pick<Index>({0, 2, 20});
    options.missing = Missing::mark_empty;
    const std::vector<Array> marked = drawn.reduction(common_ops, options).run(drawn.values);
    options.missing = Missing::refuse;
    options.fill = Index{-1};
    const std::vector<Array> filled = drawn.reduction(common_ops, options).run(drawn.values);
    for (const std::size_t i : {0, 3, 6})
      expect_marked(drawn, std::max<Index>(options.min_count, 1), marked[i], filled[i]);
  });
}

using LabelsInPieces = EveryDomain;
INSTANTIATE_TEST_SUITE_P(Of, LabelsInPieces, testing::Values("labels"), loop_shape_name);

TEST_P(LabelsInPieces, GiveTheResultsAndTheMaskOfTheWhole) {
  for_each_draw(effort(4, 40), [](Random& random, const Drawn& drawn) {
    Options options = drawn.options;
    options.missing = Missing::mark;
    const Reduction whole = drawn.reduction(common_ops, options);
    const auto cut = random.pick<Index>({0, drawn.length / 2, drawn.length});
    std::vector<Array> states;
    for (const Slice range : {Slice{0, cut}, Slice{cut, drawn.length}}) {
      options.groups = Groups::from_labels(View(drawn.labels).slice(0, range), drawn.count);
      states.push_back(
          drawn.reduction(common_ops, options).partial(drawn.values.slice(0, range), range.start));
    }
    const Array merged = whole.merge(drawn.values, std::array{states[0].view(), states[1].view()});
    const std::vector<Array> results = whole.finish(drawn.values, merged.view());
    const std::vector<Array> expected = whole.run(drawn.values);
    EXPECT_EQ(results[0].missing(), nullptr) << "a sum of no values is 0";
    for (const std::size_t exact : {4, 5, 6})
      expect_marked(drawn, 1, results[exact], expected[exact]);
  });
}

TEST(NoGroups, HaveStatesForRowsOfAnyWidth) {
  const std::vector<double> ones(512, 1);
  const Reduction reduction = reduction_of(
      common_ops, {.axes = Dims{0}, .groups = Groups::from_labels(std::vector{-1, -1}, 0)});
  for (const Index width : {255, 256}) {
    const View values(ones.data(), {2, width});
    const Array states = reduction.partial(values);
    const Array merged = reduction.merge(values, std::array{states.view(), states.view()});
    EXPECT_EQ(reduction.finish(values, merged.view())[0].shape(), (Dims{0, width}));
  }
}

TEST(AMovingMean, HasTheSameBitsBesideAStandardDeviation) {
  const Field field({}, {3000, 20}, Random(1).rough(60'000));
  const Reducer mean = Reducer(Op::mean).with_windows(Windows(365));
  const Reducer spread = Reducer(Op::std).with_windows(Windows(365));
  const Options down{.axes = Dims{0}};
  EXPECT_EQ(fingerprint({Reduction({mean, spread}, down, shared_runtime()).run(field.view())[0]}),
            fingerprint({reduce(mean, field.view(), down, shared_runtime())}));
}

}  // namespace
}  // namespace kernkeep::test
