#include "reduce/ops/quantile_methods.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1 {
namespace {

using kernels::RankRule;
using kernels::Snap;
using enum QuantileMethod;

struct MethodInfo {
  QuantileMethod method;
  std::string_view name;
  RankRule rule;
};

/// A continuous method of Hyndman and Fan, by its two constants.
constexpr RankRule continuous(double alpha, double beta) {
  return {.shift = alpha, .slope = 1 - alpha - beta, .less = 1};
}

constexpr auto methods = std::to_array<MethodInfo>({
    {linear, "linear", {.fewer = 1}},
    {lower, "lower", {.fewer = 1, .snap = Snap::down}},
    {higher, "higher", {.fewer = 1, .snap = Snap::up}},
    {nearest, "nearest", {.fewer = 1, .snap = Snap::to_even}},
    {midpoint, "midpoint", {.fewer = 1, .snap = Snap::to_middle}},
    {inverted_cdf, "inverted_cdf", {.less = 1, .snap = Snap::up}},
    {averaged_inverted_cdf, "averaged_inverted_cdf", {.less = 1, .snap = Snap::up_or_half}},
    {closest_observation,
     "closest_observation",
     {.shift = -1, .less = 0.5, .snap = Snap::up_to_odd}},
    {interpolated_inverted_cdf, "interpolated_inverted_cdf", continuous(0, 1)},
    {hazen, "hazen", continuous(0.5, 0.5)},
    {weibull, "weibull", continuous(0, 0)},
    {median_unbiased, "median_unbiased", continuous(1.0 / 3, 1.0 / 3)},
    {normal_unbiased, "normal_unbiased", continuous(3.0 / 8, 3.0 / 8)},
});

constexpr auto methods_in_float32 = [] {
  auto rows = methods;
  for (MethodInfo& row : rows) row.rule.in_float32 = true;
  return rows;
}();

/// Between two values, the more exact position is the better one.
bool finds_position_in_float32(const Reducer& reducer) {
  return engine::has_float32_q(reducer) &&
         engine::rule_of(engine::method_of(reducer)).snap != Snap::none;
}

const MethodInfo* find(QuantileMethod method) {
  const auto* const row = std::ranges::find(methods, method, &MethodInfo::method);
  return row != methods.end() ? row : nullptr;
}

}  // namespace

std::string_view name_of(QuantileMethod method) noexcept {
  const MethodInfo* const row = find(method);
  return row ? row->name : "unknown";
}

QuantileMethod parse_quantile_method(std::string_view name) {
  std::array<std::string_view, methods.size()> names;
  std::ranges::transform(methods, names.begin(), &MethodInfo::name);
  return methods[choose_name(name, names, "quantile method")].method;
}

const RankRule& engine::rule_of(QuantileMethod method) {
  if (const MethodInfo* const row = find(method)) return row->rule;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} is not a quantile method", static_cast<int>(method)));
}

QuantileMethod engine::method_of(const Reducer& reducer) {
  const ReducerDetails* const details = reducer.details();
  return details ? details->method : linear;
}

const double* engine::method_parameters(const Reducer& reducer) {
  const QuantileMethod method = method_of(reducer);
  if (finds_position_in_float32(reducer))
    return &methods_in_float32[find(method) - methods.data()].rule.fewer;
  return method == linear ? nullptr : &rule_of(method).fewer;
}

double engine::fraction_of(const Reducer& reducer, double q) {
  const double fraction = q / info_of(reducer).q_scale;
  return finds_position_in_float32(reducer) ? static_cast<float>(fraction) : fraction;
}

}  // namespace kernkeep::inline v1
