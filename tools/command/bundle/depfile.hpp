#pragma once

#include <set>
#include <string>

namespace kernkeep::inline v1::command {

/// `path` as a word of a rule. Throws Error if Make would misread it.
std::string rule_word(const std::string& path);

/// A rule that Make, Ninja and CMake all read as "`output` is made from `files`". The paths are as
/// typed if `output` is relative, and otherwise absolute. Throws Error for a path that such a rule
/// cannot hold.
std::string dependency_rule(const std::string& output, const std::set<std::string>& files);

}  // namespace kernkeep::inline v1::command
