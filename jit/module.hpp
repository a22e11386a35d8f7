#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "kernkeep/recipe.hpp"

namespace kernkeep::inline v1::jit {

/// A loaded kernel. It is immutable, and lives as long as the process.
class Module {
 public:
  /// Loads the `object` that was compiled from `recipe`, for a Target that this machine runs. With
  /// `debug`, the object and its sources stay in a temporary directory for gdb and perf to read.
  /// Throws Error.
  static const Module& load(const Recipe& recipe, std::string_view object, bool debug = false);

  /// Throws Error for a name that is not one of the recipe's entries. Where it lists none,
  /// every symbol that the object exports is one.
  void* address(std::string_view entry) const;

 private:
  Module(const Recipe& recipe, void* handle);

  std::string name_;
  void* handle_;
  std::map<std::string, void*, std::less<>> entries_;
  const Module* previous_ = nullptr;
};

}  // namespace kernkeep::inline v1::jit
