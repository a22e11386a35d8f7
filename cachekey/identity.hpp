#pragma once

#include <optional>
#include <span>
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

/// The same with no allocation. Gives the size; if that is over the buffer's, its bytes are no use.
std::size_t encode_identity(const Recipe& recipe, Target target, std::span<char> buffer) noexcept;

/// The inverse. Nothing, unless `bytes` are exactly what `encode_identity` would give.
std::optional<Identity> decode_identity(std::string_view bytes);

}  // namespace kernkeep::inline v1
