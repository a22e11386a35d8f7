#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"
#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// The `[[reduction]]` table of a manifest that gives the kernels of this pass, in every loop
/// shape. It is part of their recipes, so its spelling is a stored format.
std::string kernel_entry(const Pass& pass);

/// That table, if the recipe is a reduction's, of this release or an earlier one.
std::optional<std::string_view> manifest_entry_of(const Recipe& recipe);

}  // namespace kernkeep::inline v1::engine
