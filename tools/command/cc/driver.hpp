#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

// kernkeep-cc and kernkeep-c++, which are the command under other names.
namespace kernkeep::inline v1::command::cc {

/// The language whose compiler is called so, such as "kernkeep-cc" or, through a link, "g++".
std::optional<Language> compiler_named(std::string_view program);

/// Does what a compiler would with these arguments, and gives its exit status.
int run_compiler(Language language, std::span<const std::string> words);

}  // namespace kernkeep::inline v1::command::cc
