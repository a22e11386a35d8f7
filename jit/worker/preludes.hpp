#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"
#include "jit/worker/profile.hpp"

namespace kernkeep::inline v1::worker {

/// The Profile that applies to `recipe`, or null.
const Profile* profile_of(const Recipe& recipe);

/// Whether the options of `recipe` are those that `profile` is precompiled for.
bool has_level_of(const Profile& profile, const Recipe& recipe);

/// A header that the build precompiles, and which is read before a recipe's source: that of a
/// Profile, or with none <cmath>, which would take most of a small kernel's compile.
struct Prelude {
  const Profile* profile;

  std::string name() const;
  std::string header() const;
  bool is_made_for(Target target) const;
  /// Beside that file, one with `names_suffix` lists every identifier in it, one a line.
  std::string file(Target target) const;
};

inline constexpr std::string_view names_suffix = ".names";

/// The arguments that give `kernel` its prelude, if it has one.
std::vector<std::string> prelude_options(const Identity& kernel);

}  // namespace kernkeep::inline v1::worker
