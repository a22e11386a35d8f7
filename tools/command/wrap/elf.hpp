#pragma once

#include <optional>
#include <string>
#include <string_view>

// The little that the wrapper reads of 64-bit ELF files. Any bytes may be given.
namespace kernkeep::inline v1::command::wrap {

/// Whether the system's loader starts this program.
bool has_interpreter(std::string_view file);

/// An object's constants and variables, end to end. Nothing if it is not ELF, or if its code is
/// yet to be made, as for link-time optimisation.
std::optional<std::string> data_of(std::string_view object);

}  // namespace kernkeep::inline v1::command::wrap
