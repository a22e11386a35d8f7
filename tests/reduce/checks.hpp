#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/kernkeep.hpp"
#include "reduce/oracle/draw.hpp"
#include "reduce/oracle/oracle.hpp"

namespace kernkeep::test {

/// Compiles cost more than all else in these tests, so every test process shares one cache.
Settings shared_settings();
const Runtime& shared_runtime();

/// The seed of draw number `number`. `--gtest_random_seed=N` moves them all.
std::uint64_t seed_for(std::uint64_t number);

/// Runs a reduction's blocks on threads that a race detector can follow, which oneTBB's are not.
Execution on_plain_threads(int threads);

Reduction reduction_of(const std::vector<Op>& ops, const Options& options = {},
                       const Runtime& runtime = shared_runtime());
/// The elements of one result, in C order.
Numbers result_of(const Reducer& reducer, const Input& input, const Options& options = {});
/// The elements of each result.
std::vector<Numbers> results_of(const std::vector<Op>& ops, const Input& input,
                                const Options& options = {});

testing::AssertionResult throws(ErrorCode code, const std::string& text,
                                const std::function<void()>& call);
/// Expects an Error with this code and text. Unlike a matcher, it instantiates no template for each
/// use, which matters in files with a hundred of them.
#define EXPECT_REFUSED(code, text, ...) \
  EXPECT_TRUE(throws(ErrorCode::code, text, [&] { static_cast<void>(__VA_ARGS__); }))

/// Whether `results` have the predicted types, shapes and values.
testing::AssertionResult match(const std::vector<Array>& results,
                               const std::vector<Prediction>& predictions);
/// Whether the engine does what the oracle says, be that results or an error.
testing::AssertionResult agrees_with_oracle(const std::vector<Op>& ops, const Problem& problem);

/// Matches numbers that equal these, NaN for NaN and with the same signs of zero.
testing::Matcher<const Numbers&> are(const Numbers& expected);

/// Runs a test once for each loop shape.
class LoopShapeTest : public testing::TestWithParam<std::string_view> {
 protected:
  /// `arrange`, with a check that the engine does take this loop shape.
  static Problem arranged(const std::vector<Numbers>& rows, const Format& format = {},
                          const Layout& place = {});
  /// The length nearest to `wanted` that the loop shape takes.
  static Index length_near(Index wanted);
  /// A seed that differs from one loop shape to the next.
  static std::uint64_t seed();
};

std::string loop_shape_name(const testing::TestParamInfo<std::string_view>& info);

#define KERNKEEP_IN_EVERY_LOOP_SHAPE(suite) \
  INSTANTIATE_TEST_SUITE_P(In, suite, testing::ValuesIn(loop_shapes), loop_shape_name)

}  // namespace kernkeep::test
