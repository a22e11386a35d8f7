#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::engine {

/// What a Reducer has beyond its operation.
struct ReducerDetails {
  std::shared_ptr<const CustomReducer> custom{};
  /// Of all of `custom`.
  Key digest{};

  std::optional<Quantiles> q{};
  std::optional<double> ddof{};
  std::optional<std::int64_t> min_count{};
  std::optional<Reducer::Scalar> fill{};
  std::optional<std::vector<double>> parameters{};
  Reducer::Scalar initial{};
  std::optional<DType> dtype{};
  QuantileMethod method = QuantileMethod::linear;
  std::optional<Windows> windows{};
  bool whole_result = false;
  bool float32_q = false;
};

inline bool has_whole_result(const Reducer& reducer) {
  return reducer.details() != nullptr && reducer.details()->whole_result;
}
inline bool has_float32_q(const Reducer& reducer) {
  return reducer.details() != nullptr && reducer.details()->float32_q;
}

inline std::optional<Windows> windows_of(const Reducer& reducer) {
  const ReducerDetails* const own = reducer.details();
  return own ? own->windows : std::nullopt;
}

/// Either every reducer of a list has windows, or none has.
inline bool has_windows(std::span<const Reducer> reducers) {
  return !reducers.empty() && windows_of(reducers.front()).has_value();
}

/// The options that hold for one reducer: its own, or else those of the list. It refers to both.
struct ReducerOptions {
  ReducerOptions(const Reducer& reducer, const Options& options)
      : own(reducer.details()),
        q(own && own->q ? *own->q : options.q),
        ddof(own && own->ddof ? *own->ddof : options.ddof),
        min_count(own && own->min_count ? *own->min_count : options.min_count),
        fill(own && own->fill ? *own->fill : options.fill),
        parameters(own && own->parameters ? *own->parameters : options.parameters),
        initial(own ? own->initial : Reducer::Scalar{}),
        dtype(own ? own->dtype : std::nullopt),
        method(own ? own->method : QuantileMethod::linear) {}

  bool has_own_fill() const { return own != nullptr && own->fill.has_value(); }
  bool has_q_list() const { return std::holds_alternative<std::vector<double>>(q); }

  std::span<const double> q_values() const {
    if (const auto* one = std::get_if<double>(&q)) return {one, 1};
    if (const auto* list = std::get_if<std::vector<double>>(&q)) return *list;
    return {};
  }

  const ReducerDetails* own;
  const Quantiles& q;
  double ddof;
  std::int64_t min_count;
  const Reducer::Scalar& fill;
  std::span<const double> parameters;
  Reducer::Scalar initial;
  std::optional<DType> dtype;
  QuantileMethod method;
};

inline constexpr std::size_t max_reducers = 32;

/// Throws Error unless the options suit the reducers, whatever the input.
void check_options(std::span<const Reducer> reducers, const Options& options);

}  // namespace kernkeep::inline v1::engine
