#pragma once

#include "cachekey/key.hpp"
#include "kernkeep/recipe.hpp"
#include "reduce/codegen/loop_shapes.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// The name of a kernel's Table.
inline constexpr std::string_view table_symbol = "kernkeep_reduction";

/// A few lines in the words of kernels/reduction.hpp.
Recipe kernel_recipe(const Pass& pass, LoopShape shape);

/// Adds those of the pass in each of `shapes`, unless they are there.
void add_recipes(std::vector<Recipe>& recipes, const Pass& pass, LoopShapeSet shapes);

/// Equal only where the recipes are, and far cheaper to find.
Key kernel_alias(const Pass& pass, LoopShape shape);

}  // namespace kernkeep::inline v1::engine
