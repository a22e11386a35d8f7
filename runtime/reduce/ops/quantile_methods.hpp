#pragma once

#include "kernkeep/reducer.hpp"
#include "reduce/kernels/reducers/rank_rule.hpp"

// The table of quantile methods. A method is a few numbers, so one kernel serves them all.
namespace kernkeep::inline v1::engine {

/// Throws Error for a number that names no method.
const kernels::RankRule& rule_of(QuantileMethod method);

QuantileMethod method_of(const Reducer& reducer);

/// Whether its result is always one of the values, and so has their type.
inline bool picks_a_value(const Reducer& reducer) { return rule_of(method_of(reducer)).picks(); }

/// Its `q`, from 0 to 1.
double fraction_of(const Reducer& reducer, double q);

/// What a kernel takes as the `parameters` of a built-in reducer.
const double* method_parameters(const Reducer& reducer);

}  // namespace kernkeep::inline v1::engine
