#include "reduce/ops/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/array/types.hpp"
#include "reduce/groups/integers.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

std::span<const double> q_values(const Options& options) {
  if (const auto* one = std::get_if<double>(&options.q)) return {one, 1};
  if (const auto* list = std::get_if<std::vector<double>>(&options.q)) return *list;
  return {};
}

double q_scale(const Reducer& reducer) { return plain_op(reducer) == Op::percentile ? 100 : 1; }

void check_q(const Reducer& reducer, const Options& options) {
  if (std::holds_alternative<std::monostate>(options.q)) {
    refuse(fmt::format("{} needs q", reducer.name()));
  }
  for (const double q : q_values(options)) {
    if (q >= 0 && q <= q_scale(reducer)) continue;
    refuse(fmt::format("q is {}, but {} takes 0 to {}", q, reducer.name(), q_scale(reducer)));
  }
}

std::uint64_t half_bits(double value) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::abs(value);
  if (std::isnan(size)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent)));
}

std::uint64_t float_bits(double value, DType type) {
  if (type == DType::float16) return half_bits(value);
  if (type == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

template <class Number>
std::uint64_t fill_bits(Number fill, DType type, const Reducer& reducer) {
  const auto real = static_cast<double>(fill);
  if (is_float(type)) return float_bits(real, type);
  const bool whole = real == std::trunc(real) && std::abs(real) <= 0x1p64;
  if (!whole || !holds_value(type, static_cast<__int128_t>(fill))) {
    refuse(fmt::format("fill {} does not fit {}, the type of {}", fill, name_of(type),
                       reducer.name()));
  }
  return static_cast<std::uint64_t>(static_cast<__int128_t>(fill));
}

kernels::FillRule fill_rule_of(const Reducer& reducer, DType type, const Options& options) {
  const std::int64_t at_least_one = std::max<std::int64_t>(options.min_count, 1);
  return std::visit(
      [&]<class Fill>(Fill fill) -> kernels::FillRule {
        if constexpr (std::is_same_v<Fill, std::monostate>) {
          return {of_nothing(reducer) == OfNothing::identity ? options.min_count : at_least_one,
                  float_bits(std::numeric_limits<double>::quiet_NaN(), type), !is_float(type)};
        } else {
          return {at_least_one, fill_bits(fill, type, reducer), false};
        }
      },
      options.fill);
}

}  // namespace

void check_options(std::span<const Reducer> reducers, const Options& options) {
  if (reducers.empty() || reducers.size() > max_reducers) {
    refuse(
        fmt::format("a reduction takes 1 to {} reducers, not {}", max_reducers, reducers.size()));
  }
  if (!std::isfinite(options.ddof)) refuse(fmt::format("ddof cannot be {}", options.ddof));
  if (options.min_count < 0) refuse(fmt::format("min_count cannot be {}", options.min_count));
  check_origin(options.origin);
  if (options.execution.threads < 0) {
    refuse(fmt::format("the number of threads cannot be {}", options.execution.threads));
  }
  if (options.groups && options.axes && options.axes->size() != 1) {
    refuse(fmt::format("groups lie along one axis, not {}", options.axes->size()));
  }
  for (const Reducer& reducer : reducers) {
    if (takes_q(reducer)) check_q(reducer, options);
    if (reducer.custom() && reducer.custom()->parameters > std::ssize(options.parameters)) {
      refuse(fmt::format("reducer {} takes {} parameters, but got {}", quote(reducer.name()),
                         reducer.custom()->parameters, options.parameters.size()));
    }
  }
}

PassArguments::PassArguments(const Pass& pass, const Input& input, const Options& options,
                             kernels::Index fraction_stride)
    : pass_(pass) {
  for (std::size_t slot = 0; slot < pass.size(); ++slot) {
    fill_rules_[slot] = fill_rule_of(pass[slot], result_dtype(pass[slot], input), options);
  }
  if (takes_q(pass[0])) {
    for (const double q : q_values(options)) fractions_.push_back(q / q_scale(pass[0]));
  }
  for (std::size_t slot = 0; slot < pass.size() && parameters_.empty(); ++slot) {
    if (!pass[slot].custom()) continue;
    // A reducer that reads a parameter which it forgot to declare must not crash the host.
    constexpr std::size_t spare = 64;
    parameters_ = options.parameters;
    parameters_.resize(parameters_.size() + spare, std::numeric_limits<double>::quiet_NaN());
  }
  arguments_ = {fill_rules_.data(), options.ddof,           parameters_.data(),
                fractions_.data(),  std::ssize(fractions_), fraction_stride};
}

Error PassArguments::refusal(std::optional<kernels::Index> group) const {
  std::string names;
  kernels::Index least = 0;
  for (std::size_t slot = 0; slot < pass_.size(); ++slot) {
    if (!fill_rules_[slot].refuse || fill_rules_[slot].least_count == 0) continue;
    names += fmt::format("{}{}", names.empty() ? "" : " or ", pass_[slot].name());
    least = fill_rules_[slot].least_count;
  }
  return {
      ErrorCode::invalid_argument,
      fmt::format("{} has {} for {}, whose result cannot be NaN: give a fill value",
                  group ? fmt::format("group {}", *group) : "a slice",
                  least == 1 ? "no values" : fmt::format("fewer than {} values", least), names)};
}

}  // namespace kernkeep::inline v1::engine
