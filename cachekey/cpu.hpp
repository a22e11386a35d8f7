#pragma once

// What this processor and its operating system support. All is false on another architecture.
namespace kernkeep::inline v1::cpu {

bool is_aarch64() noexcept;
bool is_x86_64() noexcept;

/// What each level of the x86-64 psABI adds to the one below it.
bool has_x86_64_v2() noexcept;
bool has_x86_64_v3() noexcept;
bool has_x86_64_v4() noexcept;

/// Whether asking for memory that is being read in order slows a plain sum. It costs Zen 3 an
/// eighth of its speed, and gains Ice Lake a quarter.
bool dislikes_prefetching() noexcept;

}  // namespace kernkeep::inline v1::cpu
