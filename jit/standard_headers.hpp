#pragma once

#include <string_view>

namespace kernkeep::inline v1::jit {

/// Whether a file of this name in /usr/include belongs to what the compiler has built in. Keys
/// depend on the answer, so it is the same in every build, even in one without a compiler.
bool is_standard_header(std::string_view name);

}  // namespace kernkeep::inline v1::jit
