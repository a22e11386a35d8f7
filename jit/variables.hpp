#pragma once

#include <string_view>

namespace kernkeep::inline v1::jit {

/// False only for a shared object that surely has no variable, thread-local or not, and no
/// constructor. Any bytes may be given.
bool may_have_variables(std::string_view object);

}  // namespace kernkeep::inline v1::jit
