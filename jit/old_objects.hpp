#pragma once

#include <string_view>

#include "kernkeep/recipe.hpp"

// Bundles match by key under any toolchain, so they may hold what releases up to 0.2 compiled.
namespace kernkeep::inline v1::jit {

/// Whether one of those releases built `object`.
bool is_old_object(std::string_view object);

/// What such a release may have got wrong in the `object` of `recipe`; empty if it is sound.
std::string_view old_fault_in(const Recipe& recipe, std::string_view object);

}  // namespace kernkeep::inline v1::jit
