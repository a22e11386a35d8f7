#pragma once

#include <string>
#include <string_view>

// Names and texts come from files that anyone may have made. None of their control characters,
// ASCII's or Unicode's, may reach a terminal.
namespace kernkeep::inline v1::command {

/// `text` on one line, with such as `\x1b` for each control character.
std::string escaped(std::string_view text);

/// A path or a name as messages show it: escaped, and visible even if it is empty.
std::string shown(std::string_view path);

/// The text of a file: escaped, but for its line ends and tabs.
std::string escaped_lines(std::string_view text);

/// JSON or TOML, with such as `\u001b` for each control character but the line ends.
std::string with_unicode_escapes(std::string_view document);

}  // namespace kernkeep::inline v1::command
