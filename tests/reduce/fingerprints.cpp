#include "reduce/fingerprints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reduce/oracle/draw.hpp"
#include "reduce/oracle/oracle.hpp"
#include "support/effort.hpp"

namespace kernkeep::test {
namespace {

using enum DType;

/// 21 rows, which fill one pack and part of another: rough values, and then some of every mood.
Problem problem_for(const Signature& signature, std::string_view loop_shape) {
  const Lengths lengths = lengths_for(loop_shape);
  const Index length = std::min<Index>(
      loop_shape.starts_with("along") || loop_shape == "labels" ? 8300 : 600, lengths.most);
  Random random(length);
  std::vector<Numbers> rows(21);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] =
        row < 10 ? random.rough(length) : random.values(signature.values.stored, length, length);
  }
  Problem problem = arrange(loop_shape, signature.values, rows);
  if (signature.weights) {
    for (Numbers& row : rows) std::ranges::generate(row, [&] { return random.uniform(0.1, 3); });
    problem.weights = arrange(loop_shape, *signature.weights, rows).values;
  }
  if (signature.ops.front() == Op::nanquantile) problem.options.q = std::vector{0.1, 0.5, 0.77};
  return problem;
}

}  // namespace

std::uint64_t fingerprint(const std::vector<Array>& results) {
  std::uint64_t hash = 0;
  for (const Array& result : results) {
    for (const Number value : values_of(result.view())) {
      const double real = std::isnan(value) ? nan : static_cast<double>(value);
      const auto bits =
          is_float(result.dtype()) ? std::bit_cast<std::uint64_t>(real) : bits_of(value);
      hash = Random(hash ^ bits).bits();
    }
  }
  return hash;
}

std::string fingerprints(const Runtime& runtime) {
  const Signature signatures[] = {
      {common_ops},
      {.ops = {Op::nanquantile}, .values = {float32}},
      {.ops = {Op::nanmean, Op::nanstd},
       .values = {float16, swapped_order},
       .weights = Format{float32}},
      {.ops = {Op::nansum, Op::nanprod, Op::nanmin, Op::ptp}, .values = {float32}},
      {.ops = {Op::mean, Op::prod, Op::max}, .values = {.stored = float64, .casts = {uint64}}},
  };
  std::string lines;
  for (std::size_t i = 0; i < std::size(signatures); ++i) {
    auto shapes = mergeable_loop_shapes();
    if (is_order_statistic(signatures[i].ops.front())) shapes.resize(loop_shapes.size());
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      // In the short form, the other signatures share the loop shapes between them.
      if (i > 0 && k % 4 != i % 4 && effort(true, false)) continue;
      const Problem problem = problem_for(signatures[i], shapes[k]);
      const Reduction reduction(signatures[i].reducers(), problem.options, runtime);
      lines += fmt::format("{} {} {:016x}\n", name_of(signatures[i].ops.front()), shapes[k],
                           fingerprint(reduction.run(problem.input())));
    }
  }
  for (const Signature& signature : std::span(signatures).first(2)) {
    const Problem problem = problem_for(signature, "across");
    for (const Windows& windows : {Windows(9), Windows::centered(500), Windows()}) {
      std::vector<Reducer> reducers = signature.reducers();
      for (Reducer& reducer : reducers) reducer = reducer.with_windows(windows);
      lines += fmt::format(
          "{} windows to -{} {:016x}\n", name_of(signature.ops.front()), windows.before(),
          fingerprint(Reduction(reducers, problem.options, runtime).run(problem.input())));
    }
  }
  return lines;
}

}  // namespace kernkeep::test
