#include "reduce/call/signature.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "reduce/array/scalar.hpp"
#include "reduce/array/types.hpp"
#include "reduce/call/missing.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/quantile_methods.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "reduce/ops/weights.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// A reducer that reads a parameter which it forgot to declare must not crash the host.
constexpr std::size_t spare_parameters = 64;

template <class Refusal = Error>
[[noreturn]] void refuse_misfit(std::string_view what, const Scalar& value, const Slot& slot) {
  throw Refusal(ErrorCode::invalid_argument,
                fmt::format("{} {} does not fit {}, the type of {}", what, to_string(value),
                            name_of(slot.returned), slot.reducer.name()));
}

/// Throws Error unless a fill suits every result. A list's NaN need suit only one.
void check_fills(const std::vector<Pass>& passes, const Options& options) {
  const Slot* misfit = nullptr;
  bool used = false;
  for (const Pass& pass : passes) {
    for (const Slot& slot : pass.slots) {
      const ReducerOptions own(slot.reducer, options);
      if (!is_given(own.fill)) continue;
      const bool fits = bits_of(own.fill, slot.returned).has_value();
      const auto* const real = std::get_if<double>(&own.fill);
      const bool excused = !own.has_own_fill() && real != nullptr && std::isnan(*real);
      if (!fits && !excused) refuse_misfit("fill", own.fill, slot);
      if (!fits && (!misfit || slot.result < misfit->result)) misfit = &slot;
      used |= fits && !own.has_own_fill();
    }
  }
  if (misfit && !used) refuse_misfit("fill", options.fill, *misfit);
}

/// As in NumPy, an integer result takes the whole part of a float.
Scalar initial_for(const Slot& slot, Scalar initial) {
  if (const auto* real = std::get_if<double>(&initial)) {
    if (is_integer(slot.returned) && std::isnan(*real)) refuse_misfit("initial", initial, slot);
    if (is_integer(slot.returned)) initial = std::trunc(*real);
  }
  if (slot.returned == DType::boolean) {
    initial = std::int64_t{real_value(*bits_of(initial, DType::float64), DType::float64) != 0};
  }
  if (!bits_of(initial, slot.returned)) refuse_misfit<InitialOutOfRange>("initial", initial, slot);
  return initial;
}

void bind(BoundPass& bound, const Slot& slot, const ReducerOptions& options, Missing missing) {
  const OpInfo& info = info_of(slot.reducer);
  BoundPass::SlotOptions& own = bound.slots.emplace_back();
  const bool fits = bits_of(options.fill, slot.returned) && bits_of(options.fill, slot.written);
  Scalar fill = fits ? options.fill : Scalar{};
  if (is_given(options.initial)) {
    const Scalar initial = initial_for(slot, options.initial);
    own.initial = bits_of(initial, slot.returned);
    if (info.of_nothing == OfNothing::missing) fill = initial;
  }
  own.has_fill = is_given(fill);

  if (slot.reducer.custom()) {
    own.parameters.assign(options.parameters.begin(), options.parameters.end());
    own.parameters.resize(own.parameters.size() + spare_parameters,
                          std::numeric_limits<double>::quiet_NaN());
  } else if (info.q_scale != 0) {
    for (const double q : options.q_values()) own.fractions.push_back(fraction_of(slot.reducer, q));
    own.has_q_axis = options.has_q_list();
  } else if (info.order_statistic) {
    own.fractions = {0.5};
  }
  const kernels::FillRule rule =
      missing_rule(slot, options, fill, missing, bound.pass.values.has_weights);
  own.marks_missing = missing != Missing::refuse && rule.refuse;
  bound.results.push_back(
      {rule, options.ddof,
       slot.reducer.custom() ? own.parameters.data() : method_parameters(slot.reducer)});
}

}  // namespace

Signature::Signature(const CallArguments& call) {
  std::vector<Pass> unbound = passes_of(call.reducers, input_type_of(call.input, call.options));
  check_fills(unbound, call.options);
  passes.reserve(unbound.size());
  for (Pass& pass : unbound) {
    BoundPass& bound = passes.emplace_back(BoundPass{std::move(pass)});
    for (const Slot& slot : bound.pass.slots)
      bind(bound, slot, {slot.reducer, call.options}, call.options.missing);
  }
}

Error BoundPass::refusal(Index group, bool names_groups) const {
  std::string names;
  kernels::Index least = 0;
  for (std::size_t slot = 0; slot < results.size(); ++slot) {
    const kernels::FillRule& rule = results[slot].fill_rule;
    if (!rule.refuse || rule.least_count == 0) continue;
    names += fmt::format("{}{}", names.empty() ? "" : " or ", pass.slots[slot].reducer.name());
    least = std::max(least, rule.least_count);
  }
  const char* const unnamed = pass.windows ? "a window" : "a slice";
  return {
      ErrorCode::invalid_argument,
      fmt::format("{} has {} for {}, whose result cannot be NaN: give a fill value",
                  names_groups ? fmt::format("group {}", group) : unnamed,
                  least == 1 ? "no values" : fmt::format("fewer than {} values", least), names)};
}

}  // namespace kernkeep::inline v1::engine
