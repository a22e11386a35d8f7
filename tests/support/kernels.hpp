#pragma once

#include <string>

#include "kernkeep/recipe.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::test {

/// A C kernel with the one entry `f`.
inline Recipe c_kernel(const std::string& source) {
  return {.language = Language::c, .source = source, .entries = {"f"}};
}

/// A kernel whose `int f()` gives `number`.
inline Recipe numbered_kernel(int number) {
  return c_kernel("int f(void) { return " + std::to_string(number) + "; }");
}

/// What `int f()` gives.
inline int run(const auto& kernel) { return reinterpret_cast<int (*)()>(kernel.address("f"))(); }

}  // namespace kernkeep::test
