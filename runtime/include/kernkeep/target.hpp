#pragma once

#include <cstdint>
#include <string_view>

#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// A named level of the instruction set. Kernels are compiled for a level, never for one CPU model.
enum class Target : std::uint8_t { x86_64, x86_64_v2, x86_64_v3, x86_64_v4, aarch64 };

/// The highest level that this CPU and its operating system support.
KERNKEEP_API Target host_target() noexcept;

/// Whether code for `target` can run on a machine whose highest level is `host`.
KERNKEEP_API bool runs_on(Target target, Target host) noexcept;

/// The usual spelling, such as "x86-64-v3".
KERNKEEP_API std::string_view name_of(Target target) noexcept;

/// The level with this name, in any letter case and with `_` or `-`. Throws Error if there is none.
KERNKEEP_API Target parse_target(std::string_view name);

}  // namespace kernkeep::inline v1
