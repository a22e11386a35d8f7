#pragma once

#include <array>

#include "kernkeep/target.hpp"

namespace kernkeep::inline v1 {

/// Each architecture's levels, lowest first.
inline constexpr std::array all_targets{Target::x86_64, Target::x86_64_v2, Target::x86_64_v3,
                                        Target::x86_64_v4, Target::aarch64};

}  // namespace kernkeep::inline v1
