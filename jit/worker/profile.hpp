#pragma once

#include <span>
#include <string_view>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::worker {

/// How to compile a family of recipes that another part of kernkeep writes. Only they see the
/// embedded folder /include, whose file `<name>.inc` is read before their source.
struct Profile {
  std::string_view name;
  bool (*applies_to)(const Recipe& recipe);
  /// That file is precompiled for recipes with just this option.
  std::string_view level;
  /// Whether it includes the system's headers.
  bool needs_system;
  /// Options of a recipe, separated by spaces, that come before its own.
  std::string_view options;
  /// The passes to run in place of those of `level`, in the syntax of `opt`; or empty.
  std::string_view passes{};
};

/// The build links in a file that defines this. The first that applies to a recipe is taken.
std::span<const Profile> profiles();

}  // namespace kernkeep::inline v1::worker
