#pragma once

#include <set>
#include <string>
#include <string_view>

#include "cachekey/identity.hpp"

// Recipes were first compiled against headers that declared little, so they may have their own
// `gamma`, `random` or `int64_t`. One that fails for such a name is tried again with the name
// hidden from the standard headers.
namespace kernkeep::inline v1::worker {

struct Clashes {
  /// What both the recipe and a standard header declare.
  std::set<std::string> declarations{};
  /// Macros of the recipe that have broken a standard header.
  std::set<std::string> macros{};
  /// Whether `#include <name>` takes a standard header before the recipe's own of that name.
  bool standard_headers_first = false;

  bool operator==(const Clashes&) const = default;
};

/// Whether the kernel includes, in quotes, a header of its own with the name of a standard one.
/// The standard headers would then find its "features.h" in place of theirs.
bool shadows_standard_header(const Identity& kernel);

/// Adds those that the compiler's `diagnostics` for `recipe` show.
void add_clashes(Clashes& clashes, const Recipe& recipe, std::string_view diagnostics);

/// Gives `recipe` headers of its own, which include the standard ones without those names.
void hide(const Clashes& clashes, Recipe& recipe);

}  // namespace kernkeep::inline v1::worker
