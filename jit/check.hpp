#pragma once

#include <cstddef>
#include <string_view>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::jit {

/// Limits of a recipe: the bytes of all its texts, and the number of its headers.
inline constexpr std::size_t largest_recipe = std::size_t{256} << 20;
inline constexpr std::size_t most_headers = 10'000;

/// Throws Error, naming the field, for a recipe that no compiler should be asked to build.
void check_recipe(const Recipe& recipe);

/// Whether `name` is a relative path in its simplest form, such as "a.h", "b/a.h" or "../a.h".
bool is_header_name(std::string_view name);

}  // namespace kernkeep::inline v1::jit
