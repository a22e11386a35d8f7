#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

// What Clang finds when it asks for a path.
namespace kernkeep::inline v1::worker {

struct Node {
  enum class Kind : std::uint8_t { absent, directory, file };

  Kind kind = Kind::absent;
  /// The same for every path that leads to it.
  std::string name{};
  /// A zero follows it.
  std::string_view text{};
};

/// Gives nothing for a path that it leaves to the machine.
using Files = std::function<std::optional<Node>(const std::string& path)>;

/// Where a recipe is compiled. It is deep enough for names that start with "../".
inline constexpr std::string_view recipe_directory = "/kernkeep-recipe/_/_/_/_/_/_/_/_";

/// `path` as the names of a recipe's headers start: relative, or in a numbered folder.
std::string recipe_path(const std::string& path);

/// The same in its simplest form, which is the name that a header at `path` has.
std::string header_name(const std::string& path);

/// The embedded files and `recipe`, which must outlive the result, and nothing of the machine.
Files files_of(const Recipe& recipe);

/// The embedded files, and the machine's but for its standard headers.
std::optional<Node> builtin_or_machine(const std::string& path);

/// Whether `path` is the machine's own copy of an embedded header. Those stay
/// hidden, so that a node compiles alike with and without them.
bool is_replaced_header(std::string_view path);

}  // namespace kernkeep::inline v1::worker
