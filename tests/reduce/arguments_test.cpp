// Views, groups and options: what they mean, and how each wrong one is refused.

#include <numeric>

#include "reduce/checks.hpp"

namespace kernkeep::test {
namespace {

using enum DType;
using testing::ElementsAre;
using Indices = std::vector<Index>;

constexpr Index highest_index = std::numeric_limits<Index>::max();
constexpr Index lowest_index = std::numeric_limits<Index>::min();
constexpr double counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

View table() { return {counting, {3, 4}}; }
View table_of(DType type) { return table().cast(type); }

Members members_of(const Groups& groups) {
  Members members;
  for (Index g = 0; g < groups.size(); ++g) members.push_back(groups.members(g));
  return members;
}

TEST(Names, OfTypesAndOperationsParseBackInAnyCase) {
  for (const DType type : all_types) EXPECT_EQ(parse_dtype(name_of(type)), type);
  for (const Op op : all_ops()) EXPECT_EQ(parse_op(name_of(op)), op);
  EXPECT_EQ(name_of(boolean), "bool");
  EXPECT_EQ(parse_dtype("U8"), uint8);
  EXPECT_EQ(parse_dtype("Double"), float64);
  EXPECT_EQ(parse_dtype("float"), float32);
  EXPECT_EQ(parse_op("NanStd"), Op::nanstd);
  EXPECT_REFUSED(unsupported_type, "complex128", parse_dtype("complex128"));
  EXPECT_REFUSED(invalid_argument, "mode", parse_op("mode"));
}

TEST(Views, SliceAsPythonDoes) {
  const std::pair<Slice, Numbers> cases[] = {
      {{}, {0, 1, 2, 3, 4}},
      {{1, 4, 2}, {1, 3}},
      {{-2, {}}, {3, 4}},
      {{-99, 99, 3}, {0, 3}},
      {{.step = -1}, {4, 3, 2, 1, 0}},
      {{99, -99, -2}, {4, 2, 0}},
      {{3, 0, -1}, {3, 2, 1}},
      {{{}, -1, -1}, {}},
      {{4, 2}, {}},
      {{lowest_index, highest_index, highest_index}, {0}},
      {{highest_index, lowest_index, lowest_index}, {4}},
  };
  for (const auto& [slice, values] : cases) {
    EXPECT_THAT(values_of(View(counting, {5}).slice(0, slice)), are(values)) << slice.step;
  }
}

TEST(Views, NestInAnyOrderWithoutCopying) {
  const View view = table()
                        .slice(-1, {.step = -2})
                        .cast(int8)
                        .transpose()
                        .select(1, -1)
                        .broadcast_to({2, 2})
                        .cast(float32);
  EXPECT_EQ(view.data(), &counting[11]);
  EXPECT_EQ(view.strides(), (Dims{0, -16}));
  EXPECT_EQ(view.dtype(), float32);
  EXPECT_EQ(view.stored_dtype(), float64);
  EXPECT_THAT(values_of(view), are({11, 9, 11, 9}));
}

TEST(Views, DropOnlyTheCastsThatChangeNothing) {
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    Format format{random.pick(all_types)};
    for (Index n = random.between(1, 4); n > 0; --n) format.casts.push_back(random.pick(all_types));
    const Field field(format, {64}, random.values(format.stored, 64, 2));
    ASSERT_EQ(field.view().dtype(), format.type());
    ASSERT_THAT(values_of(field.view()), are(field.values())) << field.describe();
  }
}

TEST(Views, RefuseBadArguments) {
  EXPECT_REFUSED(invalid_argument, "-3", View(counting, {-3}));
  EXPECT_REFUSED(invalid_argument, "strides", View(counting, float64, {3, 4}, {8}));
  EXPECT_REFUSED(invalid_argument, "null", result_of(Op::sum, View(nullptr, float64, {3})));
  EXPECT_REFUSED(invalid_argument, "step", table().slice(0, {.step = 0}));
  EXPECT_REFUSED(invalid_axis, "2", table().slice(2, {}));
  EXPECT_REFUSED(invalid_axis, "-3", table().select(-3, 0));
  EXPECT_REFUSED(invalid_argument, "3", table().select(0, 3));
  EXPECT_REFUSED(invalid_argument, "-5", table().select(1, -5));
  EXPECT_REFUSED(invalid_argument, "", table().transpose({0, 0}));
  EXPECT_REFUSED(invalid_argument, "", table().transpose({0}));
  EXPECT_REFUSED(invalid_argument, "(3, 5)", table().broadcast_to({3, 5}));
  EXPECT_REFUSED(invalid_argument, "(3, 4)", table().broadcast_to({4}));
}

TEST(Views, HaveUpTo64Dimensions) {
  Indices shape(64, 1);
  shape[0] = 3;
  shape[63] = 4;
  const View view(counting, shape);
  EXPECT_THAT(results_of(common_ops, view, {.axes = Dims{63}})[0], are({6, 22, 38}));
  EXPECT_REFUSED(invalid_argument, "64",
                 result_of(Op::quantile, view, {.keepdims = true, .q = std::vector{0.5}}));
  EXPECT_REFUSED(invalid_argument, "64", Dims(Indices(65, 1)));
}

TEST(Views, HaveFewerThanTwoToThe63Elements) {
  const View one(counting, Dims{});
  EXPECT_EQ(one.broadcast_to({highest_index}).size(), highest_index);
  EXPECT_EQ(one.broadcast_to({1 << 30, 0, 1 << 30}).size(), 0);
  EXPECT_REFUSED(invalid_argument, "", one.broadcast_to({Index{1} << 62, 2}));
  EXPECT_REFUSED(invalid_argument, "", View(counting, {Index{1} << 32, Index{1} << 32}));
}

TEST(Views, TakeUpTo64CastsThatChangeTheValues) {
  const auto chain = [](int casts) {
    View view = table();
    for (int i = 0; i < casts; ++i) view = view.cast(i % 2 == 0 ? int64 : float32);
    return view;
  };
  EXPECT_THAT(result_of(Op::sum, chain(64)), are({66}));
  EXPECT_REFUSED(invalid_argument, "64", chain(65));
}

TEST(Arrays, GiveTheirElementsOnlyAsTheirOwnType) {
  const Array array(float32, {2});
  EXPECT_EQ(array.values<float>().size(), 2U);
  EXPECT_EQ(Array(array).data(), array.data());
  EXPECT_REFUSED(unsupported_type, "float32", array.values<double>());
  EXPECT_REFUSED(invalid_argument, "2", array.item<float>());
}

TEST(Groups, AreTheSameInAllFourForms) {
  const Members wanted{{1, 2}, {}, {3, 4, 5}};
  for (const Groups& groups :
       {Groups(Indices{0, 2, 2, 5}, Indices{1, 2, 3, 4, 5}), Groups(Indices{1, 3, 3, 6}),
        Groups::from_starts(Indices{3, 4, 5, 0, 1, 2}, Indices{4, 6, 0}, Indices{2, 0, 3}),
        Groups::from_labels(Indices{-1, 0, 0, 2, 2, 2})}) {
    EXPECT_EQ(members_of(groups), wanted);
    EXPECT_EQ(groups.extent(), 6);
    EXPECT_THAT(results_of(common_ops, View(counting, {2, 6}), {.groups = groups, .fill = -1.0}),
                ElementsAre(are({3, -1, 12, 15, -1, 30}), testing::_, testing::_, testing::_,
                            testing::_, testing::_, are({2, -1, 5, 2, -1, 5})));
  }
}

TEST(Groups, KeepTheirOrderAndRepeatsAndOutliveTheirArguments) {
  Indices indices{3, 1, 3, 1, 0};
  const Groups groups(Indices{0, 3, 5}, indices);
  std::ranges::fill(indices, -1);
  EXPECT_EQ(members_of(groups), (Members{{3, 1, 3}, {1, 0}}));
}

TEST(Groups, MayBeNoneAtAllOrEndInEmptyOnes) {
  EXPECT_EQ(reduce(Op::sum, table(), {.groups = Groups(Indices{0})}, shared_runtime()).shape(),
            (Dims{3, 0}));
  EXPECT_EQ(Groups::from_labels(Indices{-1, -2}).size(), 0);
  EXPECT_EQ(members_of(Groups::from_labels(Indices{1, 0}, 3)), (Members{{1}, {0}, {}}));
}

/// Whether `make` is refused with a message that starts with `argument` and gives the `value`.
testing::AssertionResult blames(const std::string& argument, const std::string& value,
                                const std::function<void()>& make) {
  try {
    make();
  } catch (const Error& error) {
    const std::string& text = error.summary();
    const bool clear = text.starts_with(argument) && text.find(value) != std::string::npos;
    return testing::AssertionResult(clear) << text;
  }
  return testing::AssertionFailure() << "nothing is thrown";
}

TEST(Groups, NameTheBadArgumentAndItsValue) {
  const Indices two{0, 2};
  const std::vector<std::uint64_t> huge{0, ~std::uint64_t{0}};
  EXPECT_TRUE(blames("offsets", "17", [&] { Groups(Indices{0, 40, 17}); }));
  EXPECT_TRUE(blames("offsets", "-7", [&] { Groups(Indices{-7, 0}); }));
  EXPECT_TRUE(blames("offsets", "33", [&] { Groups(Indices{0, 33}, two); }));
  EXPECT_TRUE(blames("offsets", "", [&] { Groups(Indices{}, two); }));
  EXPECT_TRUE(blames("offsets", "float64", [&] { Groups(std::vector{0.0, 2.0}, two); }));
  EXPECT_TRUE(blames("offsets", "4294967296", [&] { Groups(Indices{0, Index{1} << 32}); }));
  EXPECT_TRUE(blames("offsets", "float64", [&] { Groups(View(counting).cast(int64)); }));
  EXPECT_TRUE(blames("indices", "-8", [&] { Groups(two, Indices{0, 1, -8}); }));  // In no group.
  EXPECT_TRUE(blames("indices", "-9", [&] { Groups(two, Indices{0, -9}); }));
  EXPECT_TRUE(blames("indices", "4294967296", [&] { Groups(two, Indices{0, Index{1} << 32}); }));
  EXPECT_TRUE(blames("indices", "18446744073709551615", [&] { Groups(two, huge); }));
  EXPECT_TRUE(blames("indices", "", [&] { Groups(two, View(two.data(), {1, 2})); }));
  const auto from_starts = [&](const Indices& starts, const Indices& counts) {
    return [=] { Groups::from_starts(two, starts, counts); };
  };
  EXPECT_TRUE(blames("starts", "-4", from_starts({-4}, {1})));
  EXPECT_TRUE(blames("counts", "-4", from_starts({0}, {-4})));
  EXPECT_TRUE(blames("counts", std::to_string(highest_index), from_starts({1}, {highest_index})));
  EXPECT_TRUE(blames("counts", "", from_starts({0, 1}, {1})));
  EXPECT_TRUE(blames("labels", "55", [&] { Groups::from_labels(Indices{0, 55}, 55); }));
  EXPECT_TRUE(blames("labels", "18446744073709551615", [&] { Groups::from_labels(huge); }));
  EXPECT_TRUE(blames("labels", "4294967295", [&] { Groups::from_labels(Indices{0xffffffff}); }));
  EXPECT_REFUSED(invalid_argument, "-1", Groups::from_labels(two, -1));
  EXPECT_REFUSED(invalid_argument, "1", Groups(two).members(1));
}

TEST(Groups, MustFitOneAxis) {
  const auto sum = [](const Groups& groups, const std::optional<Dims>& axes = {}) {
    return result_of(Op::sum, table(), {.axes = axes, .groups = groups});
  };
  const Groups pair(Indices{0, 2});
  EXPECT_REFUSED(invalid_argument, "4", sum(Groups(Indices{0, 1}, Indices{4})));
  EXPECT_REFUSED(invalid_argument, "labels", sum(Groups::from_labels(Indices{0, 0, 0})));
  EXPECT_REFUSED(invalid_argument, "axis", sum(pair, Dims{0, 1}));
  EXPECT_REFUSED(invalid_argument, "axis", sum(pair, Dims{}));
  EXPECT_REFUSED(invalid_axis, "", result_of(Op::sum, View(counting, Dims{}), {.groups = pair}));
}

TEST(Options, GiveEveryOperationNumpysResultType) {
  for (const DType type : all_types) {
    for (const Op op : all_ops()) {
      if (op == Op::ptp && type == boolean) continue;
      const bool takes_q = is_order_statistic(op) && plain_form(op) != Op::median;
      const Reduction reduction = reduction_of({op}, takes_q ? Options{.q = 1.0} : Options{});
      EXPECT_EQ(reduction.result_types(table_of(type))[0].dtype, result_type(op, type))
          << name_of(op) << " of " << name_of(type);
      if (!takes_weights(op)) continue;
      for (const DType weights : all_types) {
        EXPECT_EQ(
            reduction.result_types(Input(table_of(type)).weighted(table_of(weights)))[0].dtype,
            result_type(op, type, weights))
            << name_of(op) << " of " << name_of(type) << " by " << name_of(weights);
      }
    }
  }
}

TEST(Options, ShapeTheResult) {
  const auto shape = [](const Options& options) {
    return reduction_of({Op::quantile}, options).result_types(View(counting, {2, 3, 2}))[0].shape;
  };
  EXPECT_EQ(shape({.q = 0.5}), Dims{});
  EXPECT_EQ(shape({.axes = Dims{}, .q = 0.5}), (Dims{2, 3, 2}));
  EXPECT_EQ(shape({.axes = Dims{-1, 0}, .keepdims = true, .q = 0.5}), (Dims{1, 3, 1}));
  EXPECT_EQ(shape({.axes = Dims{0}, .q = std::vector{0.5}}), (Dims{1, 3, 2}));
  EXPECT_EQ(shape({.axes = Dims{1}, .groups = Groups(Indices(6, 0)), .q = 0.5}), (Dims{2, 5, 2}));
}

TEST(Options, AreChecked) {
  EXPECT_REFUSED(invalid_axis, "2", result_of(Op::sum, table(), {.axes = Dims{2}}));
  EXPECT_REFUSED(invalid_axis, "-3", result_of(Op::sum, table(), {.axes = Dims{-3}}));
  EXPECT_REFUSED(invalid_argument, "axis", result_of(Op::sum, table(), {.axes = Dims{1, -1}}));
  EXPECT_REFUSED(invalid_argument, "q", result_of(Op::quantile, table()));
  EXPECT_REFUSED(invalid_argument, "1.5", result_of(Op::quantile, table(), {.q = 1.5}));
  EXPECT_REFUSED(invalid_argument, "nan", result_of(Op::nanquantile, table(), {.q = nan}));
  EXPECT_REFUSED(invalid_argument, "-1", result_of(Op::percentile, table(), {.q = -1.0}));
  EXPECT_REFUSED(invalid_argument, "101",
                 result_of(Op::percentile, table(), {.q = std::vector{50.0, 101.0}}));
  EXPECT_REFUSED(invalid_argument, "ddof", result_of(Op::var, table(), {.ddof = nan}));
  EXPECT_REFUSED(invalid_argument, "min_count", result_of(Op::sum, table(), {.min_count = -1}));
  EXPECT_REFUSED(invalid_argument, "threads",
                 result_of(Op::sum, table(), {.execution = {.threads = -1}}));
  EXPECT_REFUSED(unsupported_type, "bool", result_of(Op::ptp, table_of(boolean)));
}

TEST(Options, TakeFrom1To32Reducers) {
  EXPECT_THAT(results_of(std::vector(32, Op::sum), table()),
              testing::ElementsAreArray(std::vector(32, Numbers{66})));
  EXPECT_REFUSED(invalid_argument, "32", results_of(std::vector(33, Op::sum), table()));
  EXPECT_REFUSED(invalid_argument, "", results_of({}, table()));
}

TEST(Inputs, CheckTheirMaskAndWeights) {
  const Input input(table());
  EXPECT_REFUSED(unsupported_type, "float64", input.where(table()));
  EXPECT_REFUSED(invalid_argument, "mask", input.where(table_of(boolean).transpose()));
  EXPECT_REFUSED(invalid_argument, "weights", input.weighted(View(counting, {3})));
  for (const Op op : {Op::prod, Op::max, Op::count, Op::median}) {
    EXPECT_REFUSED(invalid_argument, std::string(name_of(op)),
                   result_of(op, input.weighted(table())));
  }
}

TEST(Inputs, TakeAMaskAndWeightsInEitherOrder) {
  const bool keep[] = {true, false, false, true};
  const View weights(&counting[1], {3, 1});
  EXPECT_THAT(result_of(Op::sum, Input(table()).where(keep).weighted(weights)), are({82}));
  EXPECT_THAT(result_of(Op::sum, Input(table()).weighted(weights).where(keep)), are({82}));
}

TEST(MissingResults, AreAnErrorThatNamesTheFirstGroupUnlessFilled) {
  Indices offsets(3000);
  std::iota(offsets.begin(), offsets.end(), 0);
  offsets[1234] = offsets[1235];
  offsets[2500] = offsets[2501];
  const std::vector<std::uint64_t> values(3000, 1);
  Options options{.groups = Groups(offsets)};
  EXPECT_REFUSED(invalid_argument, "group 1234", result_of(Op::max, values, options));
  options.fill = ~std::uint64_t{0} - 1;
  EXPECT_EQ(result_of(Op::max, values, options)[1234], highest(uint64) - 1);
}

TEST(MissingResults, TakeOnlyAFillThatFits) {
  EXPECT_REFUSED(invalid_argument, "fill", result_of(Op::max, table_of(int8), {.fill = 0.5}));
  EXPECT_REFUSED(invalid_argument, "fill", result_of(Op::max, table_of(int8), {.fill = 128.0}));
  EXPECT_REFUSED(invalid_argument, "fill", result_of(Op::argmax, table(), {.fill = nan}));
  EXPECT_REFUSED(invalid_argument, "fill", result_of(Op::count, table(), {.fill = 0x1p63}));
  EXPECT_REFUSED(invalid_argument, "fill", result_of(Op::any, table(), {.fill = Index{2}}));
  EXPECT_REFUSED(invalid_argument, "fill",
                 result_of(Op::sum, table_of(uint8), {.fill = Index{-1}}));
}

TEST(MissingResults, AreAnErrorAlongAnAxisOfLengthZero) {
  const View empty = table().slice(0, {0, 0});
  for (const Op op : {Op::min, Op::nanmax, Op::ptp, Op::argmin}) {
    EXPECT_REFUSED(invalid_argument, std::string(name_of(op)),
                   result_of(op, empty, {.axes = Dims{0}}));
  }
  EXPECT_THAT(results_of(common_ops, empty, {.axes = Dims{1}}), testing::Each(testing::IsEmpty()));
  EXPECT_THAT(results_of({Op::sum, Op::prod, Op::mean, Op::count, Op::any, Op::all}, empty),
              ElementsAre(are({0}), are({1}), are({nan}), are({0}), are({0}), are({1})));
}

TEST(Outputs, MustMatchTheResultTypes) {
  double memory[4] = {};
  const auto into = [&](const std::vector<Output>& outputs) {
    reduction_of({Op::sum}, {.axes = Dims{0}}).run(table(), outputs);
  };
  EXPECT_REFUSED(invalid_argument, "output", into({}));
  EXPECT_REFUSED(invalid_argument, "output", into({{memory, {4}}, {memory, {4}}}));
  EXPECT_REFUSED(invalid_argument, "(3", into({{memory, {3}}}));
  EXPECT_REFUSED(unsupported_type, "float32", into({{memory, float32, {4}}}));
  EXPECT_THAT(memory, testing::Each(0));
}

TEST(Outputs, MayBeTheInputItself) {
  std::vector<double> ring(5000);
  std::iota(ring.begin(), ring.end(), 0);
  Indices offsets{0};
  Indices neighbours;
  std::vector<double> sums;
  for (Index i = 0; i < 5000; ++i) {
    neighbours.insert(neighbours.end(), {(i + 4999) % 5000, (i + 1) % 5000});
    offsets.push_back(2 * i + 2);
    sums.push_back(static_cast<double>((i + 4999) % 5000 + (i + 1) % 5000));
  }
  const Output backwards(&ring.back(), float64, {5000}, {-8});
  reduction_of({Op::sum}, {.groups = Groups(offsets, neighbours)}).run(ring, {&backwards, 1});
  EXPECT_EQ(ring, std::vector(sums.rbegin(), sums.rend()));
}

}  // namespace
}  // namespace kernkeep::test
