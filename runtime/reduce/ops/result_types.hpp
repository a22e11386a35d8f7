#pragma once

#include "kernkeep/reducer.hpp"
#include "reduce/ops/input_type.hpp"

// The types that a reducer reads and gives. What does not suit it throws Error.
namespace kernkeep::inline v1::engine {

/// `input`, converted to the reducer's `dtype` if it has one.
InputType values_for(const Reducer& reducer, const InputType& input);

/// What a kernel gives for such values.
DType kernel_dtype(const Reducer& reducer, const InputType& values);

/// What the caller gets for them.
DType result_dtype(const Reducer& reducer, const InputType& values);

}  // namespace kernkeep::inline v1::engine
