#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"

namespace kernkeep::inline v1::worker {

/// A header of jit/support that the build precompiles, and which is read before a recipe's source.
struct Prelude {
  std::string_view name;
  /// The recipe whose options it is compiled with.
  Recipe (*model)();
  bool (*is_made_for)(Target target);

  std::string header() const;
  /// Beside that file, one with `names_suffix` lists every identifier in it, one a line.
  std::string file(Target target) const;
};

inline constexpr std::string_view names_suffix = ".names";

std::span<const Prelude> all_preludes();

/// Whether kernkeep wrote the recipe, for a reduction. No exception may cross those loops.
bool is_reduction(const Recipe& recipe);
/// Whether it also has no source of the user's.
bool is_built_in(const Recipe& recipe);

/// The arguments that give `kernel` its prelude, if it has one.
std::vector<std::string> prelude_options(const Identity& kernel);

}  // namespace kernkeep::inline v1::worker
