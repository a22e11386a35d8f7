#pragma once

#include <string>
#include <vector>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::jit {

/// Where a recipe's headers are looked for, in order.
struct IncludeSearch {
  /// The source's file, if it has one. A quoted name is first looked for beside it.
  std::string source{};
  std::vector<std::string> directories{};
  /// Their headers draw no warnings.
  std::vector<std::string> system_directories{};
  /// The same, for such as /usr/include: the compiler's own headers hide those of the same names.
  std::vector<std::string> installed_directories{};
};

struct IncludedFile {
  /// In the recipe.
  std::string name;
  std::string path;
  bool is_system = false;
};

/// What `add_includes` does, with a compiler's kinds of directory, which need not exist.
std::vector<IncludedFile> collect_includes(Recipe& recipe, const IncludeSearch& search);

}  // namespace kernkeep::inline v1::jit
