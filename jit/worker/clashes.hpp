#pragma once

#include <set>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

// Recipes were first compiled against headers that declared little, so they may have their own
// `gamma`, `random` or `int64_t`. One that fails for such a name is tried again with the name
// hidden from the standard headers.
namespace kernkeep::inline v1::worker {

struct Clashes {
  /// What both the recipe and a standard header declare.
  std::set<std::string> declarations;
  /// Macros of the recipe that have broken a standard header.
  std::set<std::string> macros;

  bool operator==(const Clashes&) const = default;
};

/// Adds those that the compiler's `diagnostics` for `recipe` show.
void add_clashes(Clashes& clashes, const Recipe& recipe, std::string_view diagnostics);

/// Gives `recipe` headers of its own, which include the standard ones without those names.
void hide(const Clashes& clashes, Recipe& recipe);

}  // namespace kernkeep::inline v1::worker
