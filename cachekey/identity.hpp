#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"
#include "kernkeep/target.hpp"

namespace kernkeep::inline v1 {

/// What makes one kernel differ from another. Its Key is `Key::of(encode_identity(...))`.
struct Identity {
  Recipe recipe;
  Target target{};

  bool operator==(const Identity&) const = default;
};

/// The one encoding of a recipe and a target; docs/formats.md specifies it.
std::string encode_identity(const Recipe& recipe, Target target);

/// The inverse. Nothing, unless `bytes` are exactly what `encode_identity` would give.
std::optional<Identity> decode_identity(std::string_view bytes);

}  // namespace kernkeep::inline v1
