#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The options that a recipe may carry. None can name a file, load a plug-in or change the Target.
namespace kernkeep::inline v1::jit {

/// Asks for debug information.
inline constexpr std::string_view debug_option = "-g";

/// What `option` adds to the arguments of Clang's front end; nothing if it is not allowed.
std::optional<std::vector<std::string>> translate_option(std::string_view option);

/// The allowed options that take no value.
std::vector<std::string_view> plain_options();

}  // namespace kernkeep::inline v1::jit
