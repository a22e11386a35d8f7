// Fill values among the indices and labels of groups.

#include <limits>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

using Indices = std::vector<Index>;
using testing::ElementsAre;

TEST(Padding, ThatTheCountsSkipMayHoldAnything) {
  const auto check = [](auto pad, Index origin) {
    using T = decltype(pad);
    const auto at = [&](Index i) { return static_cast<T>(i + origin); };
    const std::vector<T> table{at(0), at(1), pad,   pad,   pad, pad,
                               at(3), at(2), at(1), at(3), pad, pad};
    // In no order, and with one group inside another.
    const Groups groups = Groups::from_starts(table, std::vector{at(9), at(0), at(3), at(6), at(7)},
                                              Indices{1, 2, 0, 3, 1}, origin);
    EXPECT_EQ(groups.extent(), 4);
    EXPECT_THAT(groups.members(3), ElementsAre(3, 2, 1));
    EXPECT_THAT(result_of(Op::sum, std::vector{1.0, 2.0, 4.0, 8.0}, {.groups = groups}),
                are({8, 3, 0, 14, 4}));
  };
  for (const Index origin : {0, 1}) {
    check(-1, origin);
    check(999'999, origin);
    check(std::numeric_limits<Index>::min(), origin);
    check(std::numeric_limits<std::uint64_t>::max(), origin);
  }
}

TEST(Padding, ThatACountReachesIsRefused) {
  EXPECT_REFUSED(invalid_argument, "indices[4] is -1",
                 Groups::from_starts(Indices{0, -1, -1, 1, -1, -1}, Indices{0, 3}, Indices{1, 2}));
}

TEST(Labels, ThatLookLikeAFillValueAreRefusedByName) {
  for (const int fill : {std::numeric_limits<int>::max(), 999'999'999}) {
    const std::vector labels{0, fill, 1};
    EXPECT_REFUSED(invalid_argument, "labels[1] is " + std::to_string(fill),
                   Groups::from_labels(labels));
    EXPECT_REFUSED(invalid_argument, "fill value", Groups::from_labels(labels));
  }
  EXPECT_EQ(Groups::from_labels(Indices{0, 99'999}).size(), 100'000);
}

}  // namespace
}  // namespace kernkeep::test
