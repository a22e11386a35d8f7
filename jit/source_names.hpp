#pragma once

#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

// The names by which diagnostics and debug information know a recipe's files.
namespace kernkeep::inline v1::jit {

/// How many times "../" may begin a header's name.
inline constexpr int most_parent_steps = 8;

/// The recipe's name, made safe as a file name.
inline std::string file_stem(const Recipe& recipe) {
  std::string stem = recipe.name.empty() ? "kernel" : recipe.name.substr(0, 64);
  for (char& c : stem) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!plain) c = '_';
  }
  return stem;
}

/// The main source's file name, which is never that of one of the headers.
inline std::string source_name(const Recipe& recipe) {
  std::string name = file_stem(recipe) + (recipe.language == Language::c ? ".c" : ".cpp");
  while (recipe.headers.contains(name)) name.insert(name.begin(), '_');
  return name;
}

/// Stands for the sources' directory in debug information, so that the object is the same on every
/// host. The loader overwrites it with the directory that it puts the sources in.
inline std::string source_directory_placeholder() {
  return "/kernkeep-sources" + std::string(495, '_');
}

}  // namespace kernkeep::inline v1::jit
