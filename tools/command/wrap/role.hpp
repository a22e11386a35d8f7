#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The command is also kernkeep-wrap, kernkeep-cc and kernkeep-c++, and any link to those.
namespace kernkeep::inline v1::command::wrap {

enum class Role : std::uint8_t {
  command,
  /// Its first argument is the compiler.
  wrapper,
  /// It is named as the compiler, which is further along PATH.
  link,
  built_in_c,
  built_in_cxx,
};

/// What the program is when it is started as `name`.
Role role_of(const std::string& name);

/// The file that a shell would run for `name`, passing over links to kernkeep-wrap. A name with a
/// '/' that is no such link is taken as it is.
std::optional<std::string> find_compiler(const std::string& name);

}  // namespace kernkeep::inline v1::command::wrap
