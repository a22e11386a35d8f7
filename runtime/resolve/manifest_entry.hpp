#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"
#include "resolve/reductions.hpp"

// The lines of a manifest that would cover a kernel.
namespace kernkeep::inline v1::resolve {

// A recipe that kernkeep writes itself changes from release to release. So it carries the manifest
// entry that stands for it, in a header that is never included, and the revision of its kernel ABI
// as a define. Any process can then say how to cover it, and a later release can make it anew.
inline constexpr const char* entry_header = "entry.toml";

/// The entry of a recipe that has both of those.
std::optional<std::string_view> carried_entry(const Recipe& recipe);

/// A TOML string on one line, so that it can be pasted with any indentation.
std::string toml_string(std::string_view text);

/// The `[[kernel]]` table of a recipe, whose source and headers `write_file` makes TOML strings.
std::string kernel_entry(const Recipe& recipe,
                         std::string (*write_file)(std::string_view text) = toml_string);

/// For an error's causes: a line that says what to do, and the table to paste.
std::vector<std::string> advice_on_covering(const Recipe& recipe);

}  // namespace kernkeep::inline v1::resolve
