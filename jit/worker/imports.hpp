#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "kernkeep/target.hpp"

// What the system's libraries define, as the build found them.
namespace kernkeep::inline v1::worker {

/// The bytes of the embedded library with this file name; empty if there is none.
std::string_view system_library(std::string_view name, Target target);

struct Provider {
  std::string_view soname;
  /// The symbol's default version, or empty if that is not known.
  std::string_view version;
};

/// The shared library for each of `symbols` that has one.
std::map<std::string, Provider> providers_of(std::set<std::string> symbols, Target target);

/// The static library with `symbol`. Such as `atexit` are linked into each of their users.
std::optional<std::string_view> archive_with(std::string_view symbol, Target target);

}  // namespace kernkeep::inline v1::worker
