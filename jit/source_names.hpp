#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

// The names by which diagnostics and debug information know a recipe's files.
namespace kernkeep::inline v1::jit {

/// How many times "../" may begin a header's name.
inline constexpr int most_parent_steps = 8;

/// Headers that cannot share one tree of names lie in numbered folders, which are searched in order
/// after the recipe's own: "<1>/config.h", "<2>/config.h". Folder 0 stands for "/".
inline std::string numbered_folder(std::size_t number) {
  return '<' + std::to_string(number) + '>';
}

struct FolderAndName {
  std::optional<std::size_t> folder;
  std::string_view name;
};

inline FolderAndName split_folder(std::string_view path) {
  const std::string_view first = path.substr(0, path.find('/'));
  if (!first.starts_with('<')) return {std::nullopt, path};
  std::size_t number = 0;
  std::from_chars(first.data() + 1, first.data() + first.size(), number);
  if (first != numbered_folder(number)) return {std::nullopt, path};
  return {number, path.substr(std::min(path.size(), first.size() + 1))};
}

/// The numbers of a recipe's folders from 1 on.
inline std::set<std::size_t> folders_of(const Recipe& recipe) {
  std::set<std::size_t> folders;
  for (const auto& [name, text] : recipe.headers)
    folders.insert(split_folder(name).folder.value_or(0));
  folders.erase(0);
  return folders;
}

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

/// Points the debug information at `directory`. Zeros fill the rest of the room.
inline void set_source_directory(std::string& object, std::string directory) {
  const std::string placeholder = source_directory_placeholder();
  const std::size_t place = object.find(placeholder);
  if (place == std::string::npos || directory.size() >= placeholder.size()) return;
  directory.resize(placeholder.size(), '\0');
  object.replace(place, placeholder.size(), directory);
}

/// Every object has this as its package note, but for those of releases up to 0.2.
inline constexpr std::string_view object_note = R"({"type":"kernkeep","revision":1})";

/// Stands for the OpenMP library.
inline constexpr std::string_view openmp_library = "libomp.so.5";

/// Follows the name of a library in an object, which is the same on every host. The loader
/// overwrites both with the path that the library has on its own.
inline std::string room_for_path() { return "<kernkeep-room>" + std::string(1009, '_'); }
inline std::string with_room(std::string_view name) { return std::string(name) + room_for_path(); }

}  // namespace kernkeep::inline v1::jit
