#pragma once

#include <span>

#include "kernkeep/recipe.hpp"
#include "store/bundle.hpp"

namespace kernkeep::inline v1::resolve {

/// For a recipe that no bundle had. If it is a reduction, warns once of each bundle whose
/// reductions another release wrote, with the way to rebuild it.
void warn_of_outdated(std::span<const store::Bundle* const> bundles, const Recipe& recipe);

}  // namespace kernkeep::inline v1::resolve
