#include "jit/worker/clashes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "cachekey/spelling.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"

namespace kernkeep::inline v1::worker {
namespace {

/// Those that a recipe could always include.
constexpr auto first_headers = std::to_array<const char*>(
    {"algorithm", "assert.h", "cassert", "cmath", "complex.h", "cstddef", "cstdint", "cstdio",
     "cstdlib", "cstring", "limits", "math.h", "stdint.h", "stdio.h", "stdlib.h", "string.h",
     "type_traits", "utility"});

/// Words of the errors that point at a name which is declared twice.
constexpr auto complaints = std::to_array<std::string_view>(
    {"redefinition", "conflict", "static declaration of", "is ambiguous", "cannot be overloaded",
     "different language linkage", "exception specification"});

std::string identifier_at_start(std::string_view text) {
  return std::string(text.substr(
      0,
      text.find_first_not_of("_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")));
}

std::string_view text_of(const Recipe& recipe, std::string file) {
  if (file == jit::source_name(recipe)) return recipe.source;
  if (file.starts_with("./")) file.erase(0, 2);
  if (file.starts_with(builtin_root)) file.erase(0, builtin_root.size());
  const auto header = recipe.headers.find(file);
  return header != recipe.headers.end() ? header->second : embedded_text(file).value_or("");
}

/// `place` is "file:line:column".
std::string identifier_at(const Recipe& recipe, std::string_view place) {
  const std::vector<std::string> parts = pieces_of(place, ':');
  if (parts.size() != 3) return "";
  const auto index = [](const std::string& digits) {
    std::size_t number = 1;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number - 1;
  };
  std::string_view text = text_of(recipe, parts[0]);
  for (std::size_t line = index(parts[1]); line > 0 && !text.empty(); --line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  return identifier_at_start(text.substr(std::min(index(parts[2]), text.size())));
}

}  // namespace

bool shadows_standard_header(const Identity& kernel) {
  const Recipe& recipe = kernel.recipe;
  const std::string root = system_root(kernel.target);
  return std::ranges::any_of(recipe.headers, [&](const auto& header) {
    const std::string& name = header.first;
    if (!embedded_text(root + "/usr/include/" + name) && !embedded_text(root + "/c++/" + name))
      return false;
    const auto names_it = [quoted = '"' + name + '"'](const std::string& text) {
      return text.find(quoted) != std::string::npos;
    };
    return names_it(recipe.source) || std::ranges::any_of(recipe.headers, [&](const auto& other) {
             return names_it(other.second);
           });
  });
}

void add_clashes(Clashes& clashes, const Recipe& recipe, std::string_view diagnostics) {
  // The places of embedded files are the only absolute ones.
  if (jit::has_option(recipe, jit::shared_option) ||
      (!diagnostics.starts_with('/') && diagnostics.find("\n/") == std::string_view::npos)) {
    return;
  }
  constexpr std::string_view expansion = ": note: expanded from macro '";
  bool in_standard_header = false;
  for (const std::string& line : pieces_of(diagnostics, '\n')) {
    if (const std::size_t error = line.find(": error: "); error != std::string::npos) {
      in_standard_header = line.starts_with('/');
      const auto is_said = [&](std::string_view words) {
        return line.find(words, error) != std::string::npos;
      };
      if (!std::ranges::any_of(complaints, is_said)) continue;
      const std::string name = identifier_at(recipe, std::string_view(line).substr(0, error));
      if (!name.empty() && name != "operator") clashes.declarations.insert(name);
    } else if (const std::size_t note = line.find(expansion);
               note != std::string::npos && in_standard_header && !line.starts_with('/')) {
      clashes.macros.insert(identifier_at_start(line.substr(note + expansion.size())));
    }
  }
}

void hide(const Clashes& clashes, Recipe& recipe) {
  std::string before;
  std::string after;
  for (const auto* const names : {&clashes.macros, &clashes.declarations}) {
    for (const std::string& name : *names) {
      before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
      if (names == &clashes.declarations) before += fmt::format("#define {0} __hidden_{0}\n", name);
      after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
    }
  }
  if (before.empty()) return;
  for (const char* header : first_headers) {
    recipe.headers.emplace(
        header, fmt::format("#pragma clang system_header\n{}#include_next <{}>\n{}", before, header,
                            after));
  }
}

}  // namespace kernkeep::inline v1::worker
