#pragma once

#include <cstdint>

namespace kernkeep::inline v1::os {

/// 0 in the process that loaded the library, and one more in the child of each `fork`. State that
/// belongs to threads records it, so that a child can tell what it only inherited. Lock-free.
std::uint64_t fork_generation() noexcept;

}  // namespace kernkeep::inline v1::os
