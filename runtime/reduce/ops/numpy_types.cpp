#include "reduce/ops/numpy_types.hpp"

#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/quantile_methods.hpp"

namespace kernkeep::inline v1::engine {
namespace {

std::optional<DType> widened(DType values, DType other) {
  const DType wider = promote(values, other);
  return wider == values ? std::nullopt : std::optional(wider);
}

}  // namespace

std::optional<DType> dtype_for_output(const Reducer& reducer, DType values, DType output) {
  if (!is_float(output)) return std::nullopt;
  const OpInfo& info = info_of(reducer);
  // Of integers, only sums and products would wrap around in their own type.
  const bool wraps = info.join == Join::add || info.join == Join::multiply;
  if (!info.dtype_is_result || !(is_float(values) || wraps)) return std::nullopt;
  return widened(values, output);
}

std::optional<DType> dtype_for_q(const Reducer& reducer, DType values, DType q) {
  if (!takes_q(reducer) || !is_float(values) || picks_a_value(reducer)) return std::nullopt;
  if (is_float(q)) return widened(values, q);
  // As a linear quantile, an integer picks an element. As a percentile it is first divided by 100.
  const bool picks = info_of(reducer).q_scale == 1 && method_of(reducer) == QuantileMethod::linear;
  return picks ? std::nullopt : widened(values, DType::float64);
}

}  // namespace kernkeep::inline v1::engine
