#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

enum class Language : std::uint8_t { c, cxx };

/// All that the compiler sees of a kernel, as plain data. Equal recipes share one compile.
struct Recipe {
  /// Labels the kernel in file names, logs and errors.
  std::string name = "kernel";
  Language language = Language::cxx;
  std::string source{};
  /// Texts that the source may include, by their relative names. Those in folders named "<1>",
  /// "<2>" and so on are searched in that order after the others, as by -I; "<0>" stands for "/".
  std::map<std::string, std::string> headers{};
  std::map<std::string, std::string> defines{};
  /// Compiler options, in order. Only those that cannot reach outside the recipe are accepted.
  /// "-lblas" names a library and "-fimport=ddot_" a symbol, both found when the kernel is loaded.
  std::vector<std::string> options{};
  /// The unmangled functions and data that the kernel exports.
  std::set<std::string> entries{};

  bool operator==(const Recipe&) const = default;
};

/// Copies into `recipe.headers` each file that the preprocessor finds in `directories`, for any
/// Target; a header that is already there stays as it is. So set the source, defines and options
/// first. Returns the paths that it read. Throws Error, leaving the recipe unchanged, if a
/// directory is missing or a file cannot be read. It is `Runtime::global().add_includes`.
KERNKEEP_API std::vector<std::string> add_includes(Recipe& recipe,
                                                   const std::vector<std::string>& directories);

}  // namespace kernkeep::inline v1
