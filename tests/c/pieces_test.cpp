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

}  // namespace
}  // namespace kernkeep::test
