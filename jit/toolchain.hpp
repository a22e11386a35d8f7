#pragma once

#include <string_view>

namespace kernkeep::inline v1::jit {

/// Names all that shapes an object besides the recipe and the Target, as in
/// "llvm19.1.7-0123456789abcdef". The build stamps it into both the library and the worker.
std::string_view toolchain_identity() noexcept;

}  // namespace kernkeep::inline v1::jit
