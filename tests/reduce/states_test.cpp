// Partial states merge only with states of their own kind.

#include <algorithm>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

class PartialStates : public testing::Test {
 protected:
  /// Expects `states` to be refused wherever `reduction` takes any.
  static void expect_refused(const Reduction& reduction, const Input& like, const Array& states,
                             const std::string& words) {
    const Array own = reduction.partial(like, 0);
    EXPECT_REFUSED(invalid_argument, words,
                   reduction.merge(like, std::array{own.view(), states.view()}));
    EXPECT_REFUSED(invalid_argument, words,
                   reduction.merge(like, std::array{states.view(), own.view()}));
    EXPECT_REFUSED(invalid_argument, words, reduction.finish(like, states.view()));
  }

  const std::vector<double> reals{1, 2, 3, 4};
  const Reduction most = reduction_of({Op::max});
};

TEST_F(PartialStates, OfAnotherTypeOrOperationAreRefusedByName) {
  expect_refused(most, reals, most.partial(std::vector<Index>{1, 2}),
                 "max of float64, along all axes, but got one that starts with max of int64");
  expect_refused(most, reals, reduction_of({Op::min}).partial(reals), "min of float64");
}

TEST_F(PartialStates, OfOtherOperandsAxesOrParametersAreRefused) {
  const auto of = [&](const char* formula) {
    return Input::expression(formula, {{"x", reals}, {"y", reals}});
  };
  expect_refused(most, of("x - y"), most.partial(of("y - x")),
                 "other reducers, options, operands or axes");

  const View square(reals.data(), {2, 2});
  expect_refused(reduction_of({Op::max}, {.axes = Dims{0}}), square,
                 reduction_of({Op::max}, {.axes = Dims{1}}).partial(square), "along axes (0,)");

  const Reducer scaled = CustomReducer{.source = R"(
    struct State { double total; };
    State init() { return {0}; }
    void step(State& s, T x, const double* p) { s.total += p[0] * x; }
    void merge(State& s, const State& other) { s.total += other.total; }
    double finish(const State& s, Index) { return s.total; })",
                                       .parameters = 1};
  const auto by = [&](double factor) {
    return Reduction({scaled}, {.parameters = {factor}}, shared_runtime());
  };
  expect_refused(by(2), reals, by(3).partial(reals), "parameter 2");
}

TEST_F(PartialStates, ThatNoPieceWroteAreRefused) {
  const Array zeros = most.partial(reals);
  std::ranges::fill(zeros.values<std::uint8_t>(), 0);
  expect_refused(most, reals, zeros, "no state");
}

TEST_F(PartialStates, MayDifferInWhatOnlyFinishingReads) {
  const Array states = most.partial(reals);
  const Reduction strict = reduction_of({Op::max}, {.min_count = 5, .fill = -1.0});
  EXPECT_EQ(strict.finish(reals, states.view())[0].item<double>(), -1);
}

TEST_F(PartialStates, WithPositionsNeedAPlaceForEveryPieceButTheFirst) {
  const Reduction all = reduction_of(common_ops);
  const Array first = all.partial(View(reals).slice(0, {0, 2}));
  const Array unplaced = all.partial(View(reals).slice(0, {2, 4}));
  const Array placed = all.partial(View(reals).slice(0, {2, 4}), 2);
  const Array merged = all.merge(reals, std::array{placed.view(), first.view()});
  EXPECT_EQ(all.finish(reals, merged.view()).back().item<Index>(), 3);
  EXPECT_REFUSED(invalid_argument, "argmax of a piece needs",
                 all.merge(reals, std::array{first.view(), unplaced.view()}));
  EXPECT_REFUSED(invalid_argument, "argmax of a piece needs",
                 all.merge(reals, std::array{merged.view(), unplaced.view()}));
}

}  // namespace
}  // namespace kernkeep::test
