#pragma once

#include <cstdint>
#include <string_view>

#include "kernkeep/input.hpp"
#include "kernkeep/reducer.hpp"

// What the runtime knows of each reducer.
namespace kernkeep::inline v1::engine {

/// What a reducer gives for no values.
enum class OfNothing : std::uint8_t {
  identity,
  nan,
  missing,  ///< As NumPy has it, an error along an axis of length 0.
};

/// The form that does not skip NaN. Nothing for a custom reducer.
std::optional<Op> plain_op(const Reducer& reducer);
bool skips_nan(const Reducer& reducer);
bool takes_q(const Reducer& reducer);
bool needs_positions(const Reducer& reducer);
OfNothing of_nothing(const Reducer& reducer);

/// A built-in's class template in kernels/.
struct KernelTemplate {
  std::string_view header;
  std::string_view name;
};
KernelTemplate template_of(Op op);

/// Throws Error if the reducer does not take such an input.
DType result_dtype(const Reducer& reducer, const Input& input);

}  // namespace kernkeep::inline v1::engine
