#include "reduce/checks.hpp"

#include <algorithm>
#include <cmath>

#include "support/threads.hpp"

namespace kernkeep::test {

Settings shared_settings() { return {.cache_dir = KERNKEEP_TEST_KERNELS}; }

const Runtime& shared_runtime() {
  static const Runtime runtime(shared_settings());
  return runtime;
}

std::uint64_t seed_for(std::uint64_t number) {
  return number + 1'000'003 * static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
}

Execution on_plain_threads(int threads) {
  return {threads, [threads](std::size_t count, const std::function<void(std::size_t)>& task) {
            // From the last task to the first, since the order must not matter.
            on_threads(threads, [&](int thread) {
              for (std::size_t i = thread; i < count; i += threads) task(count - 1 - i);
            });
          }};
}

Reduction reduction_of(const std::vector<Op>& ops, const Options& options, const Runtime& runtime) {
  return {{ops.begin(), ops.end()}, options, runtime};
}

Numbers result_of(const Reducer& reducer, const Input& input, const Options& options) {
  return values_of(reduce(reducer, input, options, shared_runtime()).view());
}

std::vector<Numbers> results_of(const std::vector<Op>& ops, const Input& input,
                                const Options& options) {
  std::vector<Numbers> results;
  for (const Array& result : reduction_of(ops, options).run(input)) {
    results.push_back(values_of(result.view()));
  }
  return results;
}

testing::AssertionResult throws(ErrorCode code, const std::string& text,
                                const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing is thrown";
}

testing::AssertionResult match(const std::vector<Array>& results,
                               const std::vector<Prediction>& predictions) {
  if (results.size() != predictions.size()) {
    return testing::AssertionFailure() << results.size() << " results, not " << predictions.size();
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Prediction& wanted = predictions[i];
    if (results[i].dtype() != wanted.type || results[i].shape() != wanted.shape) {
      return testing::AssertionFailure()
             << name_of(wanted.op) << " is " << name_of(results[i].dtype())
             << to_string(results[i].shape()) << ", not " << name_of(wanted.type)
             << to_string(wanted.shape);
    }
    const std::string mismatch = wanted.mismatch(values_of(results[i].view()));
    if (!mismatch.empty()) return testing::AssertionFailure() << mismatch;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult agrees_with_oracle(const std::vector<Op>& ops, const Problem& problem) {
  const std::vector<Prediction> predictions = predict(ops, problem);
  const bool must_fail = std::ranges::any_of(predictions, &Prediction::is_error);
  testing::AssertionResult verdict = testing::AssertionFailure() << "a missing result is no error";
  try {
    const std::vector<Array> results = reduction_of(ops, problem.options).run(problem.input());
    if (!must_fail) verdict = match(results, predictions);
  } catch (const Error& error) {
    if (must_fail && error.code() == ErrorCode::invalid_argument)
      return testing::AssertionSuccess();
    verdict = testing::AssertionFailure() << error.what();
  }
  if (verdict) return verdict;
  verdict << "\noperations:";
  for (const Op op : ops) verdict << " " << name_of(op);
  return verdict << "\n" << problem.describe();
}

testing::Matcher<const Numbers&> are(const Numbers& expected) {
  std::vector<testing::Matcher<Number>> elements;
  for (const Number value : expected) {
    const auto negative = [](Number x) { return std::signbit(x); };
    if (std::isnan(value)) {
      elements.emplace_back(testing::IsNan());
    } else {
      elements.emplace_back(testing::AllOf(value, testing::ResultOf(negative, negative(value))));
    }
  }
  return testing::ElementsAreArray(elements);
}

Problem LoopShapeTest::arranged(const std::vector<Numbers>& rows, const Format& format,
                                const Layout& place) {
  Problem problem = arrange(GetParam(), format, rows, place);
  EXPECT_EQ(loop_shapes_of(reduction_of({Op::sum}, problem.options).recipes(problem.input())),
            std::set{GetParam()})
      << problem.describe();
  return problem;
}

Index LoopShapeTest::length_near(Index wanted) {
  const Lengths lengths = lengths_for(GetParam());
  return std::clamp(wanted, lengths.least, lengths.most);
}

std::uint64_t LoopShapeTest::seed() {
  return seed_for(std::ranges::find(loop_shapes, GetParam()) - loop_shapes.begin());
}

std::string loop_shape_name(const testing::TestParamInfo<std::string_view>& info) {
  std::string name(info.param);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace kernkeep::test
