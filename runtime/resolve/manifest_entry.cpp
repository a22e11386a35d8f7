#include "resolve/manifest_entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/log.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

constexpr std::size_t longest_entry = 16 << 10;

std::string toml_list(const auto& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + toml_string(text);
  return "[" + list + "]";
}

std::string kernel_entry(const Recipe& recipe) {
  std::string entry = fmt::format(
      "[[kernel]]\nname = {}\nlanguage = \"{}\"\nentries = {}\n", toml_string(recipe.name),
      recipe.language == Language::c ? "c" : "c++", toml_list(recipe.entries));
  if (!recipe.options.empty()) entry += fmt::format("options = {}\n", toml_list(recipe.options));
  for (const auto& [name, value] : recipe.defines) {
    entry += fmt::format("defines.{} = {}\n", toml_string(name), toml_string(value));
  }
  for (const auto& [name, text] : recipe.headers) {
    entry += fmt::format("headers.{} = {}\n", toml_string(name), toml_string(text));
  }
  return entry + fmt::format("source = {}\n", toml_string(recipe.source));
}

/// TOML must be UTF-8, which is what `json_string` replaces nothing of.
bool can_be_pasted(std::string_view entry) {
  return entry.size() <= longest_entry &&
         os::json_string(entry).find("\\ufffd") == std::string_view::npos;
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

std::vector<std::string> advice_on_covering(const Recipe& recipe) {
  const auto carried = carried_entry(recipe);
  const std::string entry = carried ? std::string(*carried) : kernel_entry(recipe);
  if (!can_be_pasted(entry)) {
    return {
        "to cover it, name its file in the manifest, or run the program where it may compile and "
        "give that cache to `kernkeep precompile --from-cache`"};
  }
  std::vector<std::string> lines{"to cover it, add this to the manifest of `kernkeep precompile`:"};
  for (std::string_view rest = entry; !rest.empty();) {
    lines.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), lines.back().size() + 1));
  }
  return lines;
}

}  // namespace kernkeep::inline v1::resolve
