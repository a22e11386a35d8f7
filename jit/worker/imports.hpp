#pragma once

#include <optional>
#include <string_view>

#include "kernkeep/target.hpp"

namespace kernkeep::inline v1::worker {

/// The soname of the system library that has `symbol` on every host of `target`. Nothing if a
/// kernel may not count on it.
std::optional<std::string_view> library_of(std::string_view symbol, Target target);

}  // namespace kernkeep::inline v1::worker
