// Broadcast views so large that a size in bytes would overflow.

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

constexpr double one = 1;

View ones(const Dims& shape) { return View(&one, Dims{}).broadcast_to(shape); }

TEST(Sizes, OfMoreValuesThanAnOrderStatisticCanCopyAreRefused) {
  const CustomReducer gathered{.source = "double reduce(T* x, Index) { return x[0]; }",
                               .kind = CustomReducer::Kind::gathered};
  for (const Reducer& reducer :
       {Reducer(Op::median), Reducer(Op::nanquantile).with_q({0.1, 0.9}), Reducer(gathered)}) {
    for (const Index length : {(Index{1} << 40) + 1, Index{1} << 60, INT64_MAX}) {
      EXPECT_REFUSED(invalid_argument, "the limit is 2^40", result_of(reducer, ones({length})));
    }
    EXPECT_REFUSED(invalid_argument, "the limit is 2^40",
                   result_of(reducer, ones({Index{1} << 30, Index{1} << 30})));
    EXPECT_REFUSED(invalid_argument, "the limit is 2^40",
                   result_of(reducer, ones({Index{1} << 56, 32}), {.axes = Dims{0}}));
  }
}

TEST(Sizes, OfResultsAndStatesThatOverflowAreRefused) {
  const Options rows{.axes = Dims{1}};
  const View tall = ones({Index{1} << 61, 2});
  EXPECT_THROW(result_of(Op::sum, tall, rows), Error);
  EXPECT_THROW(result_of(Reducer(Op::quantile).with_q(std::vector(8, 0.5)), tall, rows), Error);
  EXPECT_THROW(reduction_of({Op::var}, rows).partial(ones({Index{1} << 59, 2})), Error);
  const Groups sixteen(std::vector<Index>(17, 0));
  EXPECT_THROW(result_of(Op::sum, ones({Index{1} << 60, 1}), {.groups = sixteen}), Error);
}

TEST(Sizes, OfIndicesWhoseCopyWouldOverflowAreRefused) {
  const std::vector<std::int8_t> zero{0};
  const View endless = View(zero).broadcast_to({Index{1} << 62});
  EXPECT_REFUSED(invalid_argument, "indices has", Groups(std::vector{0, 1}, endless));
  EXPECT_REFUSED(invalid_argument, "indices has",
                 Groups::from_starts(endless, zero, std::vector{1}));
}

}  // namespace
}  // namespace kernkeep::test
