#include "command/cli/escapes.hpp"

#include <fmt/core.h>

namespace kernkeep::inline v1::command {
namespace {

/// Each control character that is not among `kept` becomes `prefix` and two hexadecimal digits.
std::string replace_controls(std::string_view text, std::string_view prefix,
                             std::string_view kept) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // In UTF-8, U+0080 to U+009F are 0xc2 and then their own number.
    const bool wide = byte(i) == 0xc2 && i + 1 < text.size() && (byte(i + 1) & 0xe0U) == 0x80;
    if (wide) ++i;
    if ((wide || byte(i) < ' ' || byte(i) == 0x7f) && kept.find(text[i]) == std::string::npos) {
      out += fmt::format("{}{:02x}", prefix, byte(i));
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace

std::string escaped(std::string_view text) { return replace_controls(text, "\\x", ""); }

std::string shown(std::string_view path) { return path.empty() ? "''" : escaped(path); }

std::string escaped_lines(std::string_view text) { return replace_controls(text, "\\x", "\n\t"); }

std::string with_unicode_escapes(std::string_view document) {
  return replace_controls(document, "\\u00", "\n");
}

}  // namespace kernkeep::inline v1::command
