#pragma once

#include <optional>

#include "kernkeep/reducer.hpp"

// The two rules by which NumPy chooses a `dtype` that the caller did not name. Each gives the type
// for `Reducer::with_dtype`, or nothing if the reducer keeps its own.
namespace kernkeep::inline v1::engine {

/// An output of a wider float than the values gets the precision of its type.
std::optional<DType> dtype_for_output(const Reducer& reducer, DType values, DType output);

/// A `q` that has a type, as an array or a list does, takes part in type promotion.
std::optional<DType> dtype_for_q(const Reducer& reducer, DType values, DType q);

}  // namespace kernkeep::inline v1::engine
