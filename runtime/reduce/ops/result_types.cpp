#include "reduce/ops/result_types.hpp"

#include <fmt/core.h>

#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/quantile_methods.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1::engine {
namespace {

std::optional<DType> own_dtype(const Reducer& reducer) {
  const ReducerDetails* const details = reducer.details();
  return details ? details->dtype : std::nullopt;
}

[[noreturn]] void refuse_type(const std::string& message) {
  throw Error(ErrorCode::unsupported_type, message);
}

}  // namespace

InputType values_for(const Reducer& reducer, const InputType& input) {
  const std::optional<DType> type = own_dtype(reducer);
  if (!type) return input;
  const OpInfo& info = info_of(reducer);
  if (is_float(*type)) return input.cast(*type);

  const bool loses_nan = is_float(input.dtype()) && info.op != info.plain;
  if (info.takes_ddof || info.exact ||
      (loses_nan && info.dtype_is_result && info.yields == Yields::real)) {
    refuse_type(fmt::format("{} needs a floating-point dtype, not {}", info.name, name_of(*type)));
  }
  if (!loses_nan) return input.cast(*type);
  if (info.join == Join::add) return input.within("where(isnan({0}), 0, {0})").cast(*type);
  if (info.join == Join::multiply) return input.within("where(isnan({0}), 1, {0})").cast(*type);
  refuse_type(fmt::format("NaN cannot be skipped once it is converted to {}", name_of(*type)));
}

DType kernel_dtype(const Reducer& reducer, const InputType& values) {
  const DType type = values.dtype();
  const OpInfo& info = info_of(reducer);
  if (values.has_weights) {
    if (!info.takes_weights) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{} takes no weights: only sums, means, var and std do", reducer.name()));
    }
    if (info.exact && own_dtype(reducer)) return type;
    return is_float(type) ? promote(type, values.views.back().dtype()) : DType::float64;
  }
  if (reducer.custom()) return reducer.custom()->result;
  if (has_whole_result(reducer)) {
    if (type != DType::int64)
      refuse_type(fmt::format("a whole {} needs int64, not {}", info.name, name_of(type)));
    return type;
  }
  switch (info.yields) {
    case Yields::total:
      if (is_float(type)) return type;
      return is_unsigned(type) ? DType::uint64 : DType::int64;
    case Yields::real:
      return is_float(type) || picks_a_value(reducer) ? type : DType::float64;
    case Yields::index:
      return DType::int64;
    case Yields::truth:
      return DType::boolean;
    case Yields::difference:
      if (type == DType::boolean) refuse_type(fmt::format("{} does not take bool", info.name));
      break;
    case Yields::same:
      break;
  }
  return type;
}

DType result_dtype(const Reducer& reducer, const InputType& values) {
  const DType type = kernel_dtype(reducer, values);
  return info_of(reducer).dtype_is_result ? own_dtype(reducer).value_or(type) : type;
}

}  // namespace kernkeep::inline v1::engine
