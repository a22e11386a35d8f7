#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"

// The lines of a manifest that would cover a kernel.
namespace kernkeep::inline v1::resolve {

/// The define that holds a reduction's kernel-ABI revision.
inline constexpr const char* abi_define = "KERNKEEP_KERNEL_ABI";
/// The header, never included, in which a reduction's recipe has its own `[[reduction]]` table. So
/// any process can say how to cover it, and a later release can make it anew.
inline constexpr const char* entry_header = "entry.toml";

/// Whether the recipe has both of those.
bool is_reduction(const Recipe& recipe);

/// A TOML string on one line, so that it can be pasted with any indentation.
std::string toml_string(std::string_view text);

/// For an error's causes: a line that says what to do, and the table to paste.
std::vector<std::string> advice_on_covering(const Recipe& recipe);

}  // namespace kernkeep::inline v1::resolve
