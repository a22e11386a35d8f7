#include "resolve/manifest_entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

constexpr std::size_t longest_entry = 16 << 10;

std::string toml_list(const auto& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + toml_string(text);
  return "[" + list + "]";
}

/// The length of the UTF-8 sequence that starts `text`, or 0 if it is not a valid one.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t point = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    point = point << 6U | (byte(i) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

/// TOML must be UTF-8.
bool can_be_pasted(std::string_view entry) {
  if (entry.size() > longest_entry) return false;
  while (!entry.empty()) {
    const std::size_t length = sequence_length(entry);
    if (length == 0) return false;
    entry.remove_prefix(length);
  }
  return true;
}

}  // namespace

std::optional<std::string_view> carried_entry(const Recipe& recipe) {
  const auto entry = recipe.headers.find(entry_header);
  if (entry == recipe.headers.end() || !recipe.defines.contains(abi_define)) return std::nullopt;
  return entry->second;
}

// The keys of recipes that carry an entry depend on this spelling.
std::string toml_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '\n') {
      out += "\\n";
    } else if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (const auto byte = static_cast<unsigned char>(c); byte < ' ' || byte == 0x7f) {
      out += fmt::format("\\u{:04x}", byte);
    } else {
      out += c;
    }
  }
  return out + '"';
}

std::string kernel_entry(const Recipe& recipe, std::string (*write_file)(std::string_view text)) {
  std::string entry = fmt::format(
      "[[kernel]]\nname = {}\nlanguage = \"{}\"\nentries = {}\n", toml_string(recipe.name),
      recipe.language == Language::c ? "c" : "c++", toml_list(recipe.entries));
  if (!recipe.options.empty()) entry += fmt::format("options = {}\n", toml_list(recipe.options));
  for (const auto& [name, value] : recipe.defines) {
    entry += fmt::format("defines.{} = {}\n", toml_string(name), toml_string(value));
  }
  for (const auto& [name, text] : recipe.headers) {
    entry += fmt::format("headers.{} = {}\n", toml_string(name), write_file(text));
  }
  return entry + fmt::format("source = {}\n", write_file(recipe.source));
}

std::vector<std::string> advice_on_covering(const Recipe& recipe) {
  const auto carried = carried_entry(recipe);
  const std::string entry = carried ? std::string(*carried) : kernel_entry(recipe);
  if (!can_be_pasted(entry)) {
    return {
        "to cover it, name its file in the manifest, or run the program where it may compile and "
        "give that cache to `kernkeep precompile --from-cache`"};
  }
  std::vector<std::string> lines{"to cover it, add this to the manifest of `kernkeep precompile`:"};
  std::ranges::move(pieces_of(entry, '\n'), std::back_inserter(lines));
  return lines;
}

}  // namespace kernkeep::inline v1::resolve
