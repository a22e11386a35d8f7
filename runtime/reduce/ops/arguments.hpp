#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/kernels/abi.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// Throws Error unless the options suit the reducers, whatever the input.
void check_options(std::span<const Reducer> reducers, const Options& options);

/// The options, as the kernels of one pass take them. It refers to `pass`.
class PassArguments {
 public:
  /// Throws Error if `fill` does not fit a result.
  PassArguments(const Pass& pass, const Input& input, const Options& options,
                kernels::Index fraction_stride = 0);
  PassArguments(const PassArguments&) = delete;
  PassArguments& operator=(const PassArguments&) = delete;

  const kernels::Arguments& get() const { return arguments_; }

  /// The error for a result that a kernel refused: that of `group`, where there are groups.
  Error refusal(std::optional<kernels::Index> group) const;

 private:
  const Pass& pass_;
  std::array<kernels::FillRule, max_reducers> fill_rules_;
  std::vector<double> fractions_;
  std::vector<double> parameters_;
  kernels::Arguments arguments_;
};

}  // namespace kernkeep::inline v1::engine
