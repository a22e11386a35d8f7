#include <array>

#include "fixture.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;

/// Sums and positions along the last two axes of {2, 2, 3}, cut between the columns.
class CPieces : public CApi {
 protected:
  CPieces() {
    const std::array<std::int64_t, 2> axes{1, 2};
    const kk_options options{.size = sizeof options, .axes = axes.data(), .axis_count = 2};
    EXPECT_TRUE(ok(kk_reduction_create(runtime, "sum,argmax", &options, &reduction, &error)));
  }
  ~CPieces() override { kk_reduction_free(reduction); }

  kk_status partial(const kk_input& piece, std::int64_t column, std::string& states) {
    const std::array<std::int64_t, 3> offsets{0, 0, column};
    const std::array<std::int64_t, 3> shape{2, 2, 3};
    const kk_placement placement{sizeof placement, 3, offsets.data(), shape.data()};
    kk_bytes* bytes = nullptr;
    const kk_status status = kk_reduction_partial(reduction, &piece, &placement, &bytes, &error);
    if (bytes) states.assign(static_cast<const char*>(kk_bytes_data(bytes)), kk_bytes_size(bytes));
    kk_bytes_free(bytes);
    return status;
  }

  kk_status finish(const std::string& states, std::size_t output_count = 2) {
    const kk_view* outputs[] = {view(sums.data(), KK_FLOAT64, {2}),
                                view(positions.data(), KK_INT64, {2})};
    return kk_reduction_finish(reduction, &left, states.data(), states.size(), outputs,
                               output_count, &error);
  }

  const std::array<double, 4> one_column{1, 9, 2, 3};
  const std::array<double, 8> two_columns{0, 9, 0, 0, 0, 0, 8, 0};
  const kk_input left{sizeof left, view(one_column.data(), KK_FLOAT64, {2, 2, 1})};
  const kk_input right{sizeof right, view(two_columns.data(), KK_FLOAT64, {2, 2, 2})};
  kk_reduction* reduction = nullptr;
  std::array<double, 2> sums{};
  std::array<std::int64_t, 2> positions{};
};

TEST_F(CPieces, StatesMergeToTheResultsOfTheWhole) {
  std::string states;
  std::string later;
  ASSERT_TRUE(ok(partial(left, 0, states)));
  ASSERT_TRUE(ok(partial(right, 1, later)));
  ASSERT_TRUE(
      ok(kk_reduction_merge(reduction, &left, states.data(), later.data(), later.size(), &error)));
  ASSERT_TRUE(ok(finish(states)));
  EXPECT_THAT(sums, ElementsAre(19, 13));
  EXPECT_THAT(positions, ElementsAre(2, 4));  // The tie goes to the later piece, whose 9 is first.

  EXPECT_TRUE(fails(partial(right, 2, later), KK_INVALID_ARGUMENT, "outside the whole"));
  kk_bytes* unplaced = nullptr;
  EXPECT_TRUE(fails(kk_reduction_partial(reduction, &left, nullptr, &unplaced, &error),
                    KK_INVALID_ARGUMENT, "argmax of a piece needs the piece's offsets"));
  EXPECT_TRUE(fails(finish(states + "x"), KK_INVALID_ARGUMENT, "cannot be the states"));
  EXPECT_TRUE(fails(finish(states + "xx"), KK_INVALID_ARGUMENT, "expected a state of sum, argmax"));
  EXPECT_TRUE(fails(finish(states, 1), KK_INVALID_ARGUMENT, "1 views for 2 operations"));
  EXPECT_TRUE(
      fails(kk_reduction_merge(reduction, &left, states.data(), nullptr, states.size(), &error),
            KK_INVALID_ARGUMENT, "later is NULL"));
}

/// Pieces of any reduction, with no placement.
class CStates : public CApi {
 protected:
  ~CStates() override {
    for (kk_reduction* made : reductions_) kk_reduction_free(made);
  }

  kk_reduction* create(const char* operations, const kk_options* options = nullptr) {
    EXPECT_TRUE(
        ok(kk_reduction_create(runtime, operations, options, &reductions_.emplace_back(), &error)));
    return reductions_.back();
  }

  std::string states_of(const kk_reduction* reduction, const kk_input& piece) {
    kk_bytes* bytes = nullptr;
    EXPECT_TRUE(ok(kk_reduction_partial(reduction, &piece, nullptr, &bytes, &error)));
    if (!bytes) return {};
    std::string states(static_cast<const char*>(kk_bytes_data(bytes)), kk_bytes_size(bytes));
    kk_bytes_free(bytes);
    return states;
  }

  /// Of the rows of a matrix.
  kk_reduction* sum_by(const std::array<std::int32_t, 2>& labels, std::int64_t count) {
    kk_groups* groups = nullptr;
    EXPECT_TRUE(
        ok(kk_groups_from_labels(view(labels.data(), KK_INT32, {2}), count, 0, &groups, &error)));
    const std::int64_t axis = 0;
    const kk_options options{
        .size = sizeof options, .axes = &axis, .axis_count = 1, .groups = groups};
    kk_reduction* const reduction = create("sum", &options);
    kk_groups_free(groups);
    return reduction;
  }

 private:
  std::vector<kk_reduction*> reductions_;
};

TEST_F(CStates, OfAnotherTypeOrOperationAreRefused) {
  const double real = 1;
  const std::int64_t whole = 2;
  const kk_input reals{sizeof reals, view(&real, KK_FLOAT64, {1})};
  const kk_input wholes{sizeof wholes, view(&whole, KK_INT64, {1})};
  const kk_reduction* const most = create("max");
  const std::string own = states_of(most, reals);
  for (const auto& [later, name] : {std::pair(states_of(most, wholes), "max of int64"),
                                    std::pair(states_of(create("min"), reals), "min of float64")}) {
    std::string states = own;
    ASSERT_EQ(later.size(), states.size());
    EXPECT_TRUE(
        fails(kk_reduction_merge(most, &reals, states.data(), later.data(), later.size(), &error),
              KK_INVALID_ARGUMENT, name));
    EXPECT_EQ(states, own);
  }
}

TEST_F(CStates, OfAPieceWithNoLabelOrNoGroupsMerge) {
  const std::vector<double> ones(512, 1);
  const kk_input piece{sizeof piece, view(ones.data(), KK_FLOAT64, {2, 256})};
  for (const int count : {0, 1}) {
    const kk_reduction* const first = sum_by({count - 1, count - 1}, count);
    std::string states = states_of(first, piece);
    const std::string later = states_of(sum_by({-1, -1}, count), piece);
    ASSERT_TRUE(
        ok(kk_reduction_merge(first, &piece, states.data(), later.data(), later.size(), &error)));
    std::vector<double> sums(256, -1);
    const kk_view* const output = view(sums.data(), KK_FLOAT64, {count, 256});
    ASSERT_TRUE(
        ok(kk_reduction_finish(first, &piece, states.data(), states.size(), &output, 1, &error)));
    EXPECT_THAT(sums, testing::Each(count == 0 ? -1 : 2));
  }
}

}  // namespace
}  // namespace kernkeep::test
