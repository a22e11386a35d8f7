#pragma once

#include <string_view>

// The build stamps these into both the library and the worker, so that a hit never asks the
// compiler. Each looks like "llvm19.1.7-0123456789abcdef". For a build with no
// compiler, see added_compiler.cpp.
namespace kernkeep::inline v1::jit {

/// Names all that shapes a user's object besides the recipe and the Target: LLVM, the worker's
/// sources, and the system's files.
std::string_view compiler_identity() noexcept;

/// Names the whole worker, which also holds the profiles of worker/profile.hpp and their headers.
std::string_view toolchain_identity() noexcept;

}  // namespace kernkeep::inline v1::jit
