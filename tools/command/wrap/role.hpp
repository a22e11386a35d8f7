#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "command/wrap/words.hpp"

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

/// Lists the compilers that wrappers have started on the way to this process. A wrapper that finds
/// it set stands aside, and passes over them, since one may be a link to ccache that leads back.
inline constexpr const char* nested_variable = "KERNKEEP_WRAPPED";

/// The file that a shell would run for `name`, passing over `tried` and links to kernkeep-wrap. A
/// name with a '/' that is no such link is taken as it is.
std::optional<std::string> find_compiler(const std::string& name, const Words& tried = {});

}  // namespace kernkeep::inline v1::command::wrap
