#pragma once

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::resolve {

/// The define that marks the recipe of a reduction.
inline constexpr const char* abi_define = "KERNKEEP_KERNEL_ABI";
/// The one that marks the command's probe of a reducer, which must see what the reduction will.
inline constexpr const char* probe_define = "KERNKEEP_REDUCER";

/// Whether kernkeep wrote the recipe, for a reduction. No other sees the reductions' headers.
inline bool is_reduction(const Recipe& recipe) {
  return recipe.defines.contains(abi_define) || recipe.defines.contains(probe_define);
}

}  // namespace kernkeep::inline v1::resolve
