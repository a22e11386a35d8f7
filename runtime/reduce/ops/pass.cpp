#include "reduce/ops/pass.hpp"

#include <algorithm>
#include <tuple>

#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "reduce/ops/result_types.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// Whether the kernel for quantiles computes `reducer`. A median joins the quantiles of its list,
/// so that they share a sort. Otherwise it has a kernel of its own, which knows its one fraction
/// and writes only floats.
bool is_among_quantiles(const Reducer& reducer, std::span<const Reducer> list) {
  if (reducer.mergeable() || reducer.custom()) return false;
  if (has_whole_result(reducer)) return true;
  return std::ranges::any_of(list, [&](const Reducer& other) {
    return takes_q(other) && skips_nan(other) == skips_nan(reducer);
  });
}

}  // namespace

bool Pass::needs_positions() const {
  return std::ranges::any_of(
      slots, [](const Slot& slot) { return info_of(slot.reducer).needs_positions; });
}

bool Pass::has_custom() const {
  return std::ranges::any_of(slots, &Reducer::custom, &Slot::reducer);
}

bool Pass::rounds() const {
  const bool has_floats = is_float(values.dtype()) || values.has_weights;
  return std::ranges::any_of(slots, [&](const Slot& slot) {
    const Yields yields = info_of(slot.reducer).yields;
    return slot.reducer.op() && (yields == Yields::real || (yields == Yields::total && has_floats));
  });
}

std::vector<Reducer> Pass::compiled() const {
  std::vector<Reducer> reducers;
  reducers.reserve(slots.size());
  for (const Slot& slot : slots) reducers.push_back(slot.reducer);
  if (mergeable() || !is_among_quantiles(reducers[0], reducers)) return reducers;
  return {skips_nan(reducers[0]) ? Op::nanquantile : Op::quantile};
}

std::vector<Pass> passes_of(std::span<const Reducer> reducers, const InputType& input) {
  std::vector<Pass> passes;
  for (std::size_t i = 0; i < reducers.size(); ++i) {
    const Reducer& reducer = reducers[i];
    InputType values = values_for(reducer, input);
    Slot slot{reducer, i, kernel_dtype(reducer, values), result_dtype(reducer, values)};

    const bool shares_sort = is_among_quantiles(reducer, reducers);
    if (shares_sort) {
      // Quantiles are interpolated in float64 anyway, so the narrow type's kernel can serve.
      values = values.before_widening();
      if (kernel_dtype(reducer, values) != slot.written) slot.written = DType::float64;
    }
    const std::optional<Windows> windows = windows_of(reducer);
    const auto home = std::ranges::find_if(passes, [&](const Pass& pass) {
      const Reducer& other = pass.slots.front().reducer;
      const bool same_sort = shares_sort && is_among_quantiles(other, reducers) &&
                             skips_nan(other) == skips_nan(reducer);
      return (same_sort || (reducer.mergeable() && other.mergeable())) && pass.values == values &&
             pass.windows == windows;
    });
    Pass& pass =
        home != passes.end() ? *home : passes.emplace_back(Pass{std::move(values), {}, windows});
    pass.slots.push_back(std::move(slot));
  }
  for (Pass& pass : passes) {
    std::ranges::sort(pass.slots, {}, [](const Slot& slot) {
      return std::tuple(slot.reducer.name(), slot.result);
    });
  }
  return passes;
}

}  // namespace kernkeep::inline v1::engine
