#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"

// The options that a recipe may carry. None can make the compiler read a file or load a plug-in,
// or change the Target.
namespace kernkeep::inline v1::jit {

/// Asks for debug information.
inline constexpr std::string_view debug_option = "-g";

/// Asks for what `cc -shared` does: all is exported, and all that is undefined is imported.
inline constexpr std::string_view shared_option = "-shared";

/// These are followed by a value.
inline constexpr std::string_view library_option = "-l";
inline constexpr std::string_view library_directory_option = "-L";
inline constexpr std::string_view run_path_option = "-Wl,-rpath,";
inline constexpr std::string_view import_option = "-fimport=";

/// Whether `text` can be a name in C. Any character beyond ASCII counts as a letter.
bool is_identifier(std::string_view text);

/// What `option` adds to the arguments of Clang's front end; nothing if it is not allowed.
std::optional<std::vector<std::string>> translate_option(std::string_view option);

/// The allowed options that take no value.
std::vector<std::string_view> plain_options();

bool has_option(const Recipe& recipe, std::string_view option);

/// Which of `rivals` comes last in the recipe; empty if it has none.
std::string_view last_of(const Recipe& recipe, std::initializer_list<std::string_view> rivals);

/// The last option that starts with "-O", or else the default.
std::string_view level_of(const Recipe& recipe);

/// What follows `prefix` in each option that starts with it.
std::vector<std::string> values_of(const Recipe& recipe, std::string_view prefix);

/// The file names or paths of the recipe's libraries, less those that every kernel can use.
std::vector<std::string> libraries_of(const Recipe& recipe);

/// Adds the options for these to `recipe`, the same from every language. A library is a name such
/// as "blas", a file name such as "libblas.so.3", or an absolute path.
void add_libraries(Recipe& recipe, const std::vector<std::string>& libraries,
                   const std::vector<std::string>& imports);

/// Whether the recipe asks to hear of warnings.
bool wants_warnings(const Recipe& recipe);

}  // namespace kernkeep::inline v1::jit
