#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/target.hpp"

// What the system's libraries define, as the build found them.
namespace kernkeep::inline v1::worker {

struct Provider {
  std::string_view soname;
  /// The symbol's current version, or empty if that is not known.
  std::string_view version;
};

/// The system library that has `symbol`, if one does.
std::optional<Provider> provider_of(std::string_view symbol, Target target);

/// The part of the C library that is linked into each of its users, such as `atexit`.
struct StaticPart {
  std::string_view archive;
  /// The symbols that it uses in turn.
  std::vector<std::string> undefined;
};

/// That part, if it defines `symbol`.
std::optional<StaticPart> static_part_with(std::string_view symbol, Target target);

}  // namespace kernkeep::inline v1::worker
