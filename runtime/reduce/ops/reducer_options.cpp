#include "reduce/ops/reducer_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/array/integers.hpp"
#include "reduce/array/refuse.hpp"
#include "reduce/array/scalar.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

void check_q(const OpInfo& info, const ReducerOptions& options) {
  if (std::holds_alternative<std::monostate>(options.q)) {
    refuse(fmt::format("{} needs q", info.name));
  }
  for (const double q : options.q_values()) {
    if (q >= 0 && q <= info.q_scale) continue;
    refuse(fmt::format("q is {}, but {} takes 0 to {}", q, info.name, info.q_scale));
  }
}

void check_reducer(const Reducer& reducer, const ReducerOptions& options) {
  if (!std::isfinite(options.ddof)) refuse(fmt::format("ddof cannot be {}", options.ddof));
  if (options.min_count < 0) refuse(fmt::format("min_count cannot be {}", options.min_count));
  if (takes_q(reducer)) check_q(info_of(reducer), options);
  if (reducer.custom() && reducer.custom()->parameters > std::ssize(options.parameters)) {
    const int wanted = reducer.custom()->parameters;
    refuse(fmt::format("reducer {} takes {} parameter{}, but got {}", quote(reducer.name()), wanted,
                       wanted == 1 ? "" : "s", options.parameters.size()));
  }
  if (is_given(options.initial) &&
      (info_of(reducer).join == Join::none || is_given(options.fill) || options.min_count != 0)) {
    throw Error(ErrorCode::unsupported_type,  // A TypeError in Python, as in NumPy.
                "initial is for sum, prod, min and max, without fill or min_count");
  }
}

void check_windows(std::span<const Reducer> reducers, const Options& options) {
  const auto windowed = std::ranges::count_if(
      reducers, [](const Reducer& reducer) { return windows_of(reducer).has_value(); });
  if (windowed == 0) return;
  if (windowed != std::ssize(reducers)) refuse("either every reducer has windows, or none has");
  if (options.groups) refuse("windows cannot be combined with groups");
  if (options.axes && options.axes->size() != 1) {
    refuse(fmt::format("windows move along one axis, not {}", options.axes->size()));
  }
}

}  // namespace

void check_options(std::span<const Reducer> reducers, const Options& options) {
  if (reducers.empty() || reducers.size() > max_reducers) {
    refuse(
        fmt::format("a reduction takes 1 to {} reducers, not {}", max_reducers, reducers.size()));
  }
  check_origin(options.origin);
  if (options.execution.threads < 0) {
    refuse(fmt::format("the number of threads cannot be {}", options.execution.threads));
  }
  if (options.groups && options.axes && options.axes->size() != options.groups->plan().rank()) {
    const std::size_t rank = options.groups->plan().rank();
    refuse(fmt::format("groups lie along {}, not {}",
                       rank == 1 ? "one axis" : fmt::format("the {} axes of their labels", rank),
                       options.axes->size()));
  }
  check_windows(reducers, options);
  for (const Reducer& reducer : reducers) check_reducer(reducer, {reducer, options});
}

}  // namespace kernkeep::inline v1::engine
