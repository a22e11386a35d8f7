#pragma once

// What this processor and its operating system support. All is false on another architecture.
namespace kernkeep::inline v1::cpu {

bool is_aarch64() noexcept;
bool is_x86_64() noexcept;

/// What each level of the x86-64 psABI adds to the one below it.
bool has_x86_64_v2() noexcept;
bool has_x86_64_v3() noexcept;
bool has_x86_64_v4() noexcept;

}  // namespace kernkeep::inline v1::cpu
