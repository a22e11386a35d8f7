#pragma once

#include "cachekey/key.hpp"
#include "kernkeep/input.hpp"
#include "kernkeep/recipe.hpp"
#include "reduce/kernels/abi.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

using kernels::LoopShape;

/// The name of a kernel's Table.
inline constexpr std::string_view table_symbol = "kernkeep_reduction";

/// The few lines that instantiate a kernel. Of `input`, only the types matter.
Recipe kernel_recipe(const Pass& pass, const Input& input, LoopShape shape);

/// Equal only where the recipes are, and far cheaper to find.
Key kernel_alias(const Pass& pass, const Input& input, LoopShape shape);

}  // namespace kernkeep::inline v1::engine
