#include "jit/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "cachekey/spelling.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"

namespace kernkeep::inline v1::jit {
namespace {

using namespace std::string_view_literals;

bool is_one_line(std::string_view text) {
  return text.find_first_of("\0\n\r"sv) == std::string_view::npos;
}

/// An identifier, with or without a list of parameters.
bool is_macro_name(std::string_view text) {
  const std::size_t list = text.find('(');
  return is_identifier(text.substr(0, list)) && is_one_line(text) &&
         text.find('=') == std::string_view::npos &&
         (list == std::string_view::npos || text.find(')') == text.size() - 1);
}

std::size_t size_of(const Recipe& recipe) {
  std::size_t size = recipe.name.size() + recipe.source.size();
  for (const auto& [name, text] : recipe.headers) size += name.size() + text.size();
  for (const auto& [name, value] : recipe.defines) size += name.size() + value.size();
  for (const std::string& option : recipe.options) size += option.size();
  for (const std::string& entry : recipe.entries) size += entry.size();
  return size;
}

std::string advice_on(std::string_view option) {
  if (option.starts_with("-D")) return "use the recipe's defines";
  if (option.starts_with("-I") || option.starts_with("-i")) return "use include directories";
  if (option.starts_with("-l")) return "a library is -lNAME, -l:FILE or -l:/PATH";
  if (option.starts_with("-L") || option.starts_with("-Wl,")) {
    return "a directory of libraries is -L/PATH or -Wl,-rpath,/PATH, and is absolute";
  }
  if (option.starts_with(import_option)) return "an import is the name of one symbol";
  if (option.starts_with("-m") && !option.starts_with("-mprefer")) {
    return "the Target chooses the instruction set";
  }
  std::string list = "the options are -std=..., -W..., -U..., -l..., -L..., -fimport=...";
  for (const std::string_view allowed : plain_options()) list.append(", ").append(allowed);
  return list;
}

}  // namespace

bool is_header_name(std::string_view name) {
  if (!is_one_line(name) || name.size() > 1024) return false;
  name = split_folder(name).name;
  for (int i = 0; i < most_parent_steps && name.starts_with("../"); ++i) name.remove_prefix(3);
  const std::string path = fmt::format("/{}/", name);
  return std::ranges::none_of(
      std::initializer_list<const char*>{"//", "/./", "/../"},
      [&](const char* part) { return path.find(part) != std::string::npos; });
}

void check_recipe(const Recipe& recipe) {
  const auto refuse = [&](const std::string& problem) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the recipe {} {}", quote(recipe.name), problem));
  };
  if (size_of(recipe) > largest_recipe) refuse(fmt::format("is over {} MiB", largest_recipe >> 20));
  if (recipe.headers.size() > most_headers)
    refuse(fmt::format("has over {} headers", most_headers));
  if (recipe.entries.empty() && !has_option(recipe, shared_option)) {
    refuse("has no entries; name the functions or data that it exports");
  }
  for (const std::string& entry : recipe.entries) {
    if (!is_identifier(entry)) refuse("has an entry that is not an identifier: " + quote(entry));
  }
  for (const auto& [name, text] : recipe.headers) {
    if (is_header_name(name)) continue;
    refuse("has a header whose name is not a plain relative path: " + quote(name));
  }
  for (const auto& [name, value] : recipe.defines) {
    if (!is_macro_name(name)) refuse("has a define that is not a macro's name: " + quote(name));
    if (!is_one_line(value)) refuse("has a define whose value is not one line: " + quote(name));
  }
  for (const std::string& option : recipe.options) {
    if (translate_option(option)) continue;
    refuse(fmt::format("may not have the option {}; {}", quote(option), advice_on(option)));
  }
}

}  // namespace kernkeep::inline v1::jit
