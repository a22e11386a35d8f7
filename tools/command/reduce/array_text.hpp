#pragma once

#include <string>

#include "kernkeep/array.hpp"

namespace kernkeep::inline v1::command {

/// `array` as nested Python lists and a newline, each number with the fewest digits that read back
/// as the same value. Unless `whole`, a large array shows only the ends of each axis, and says so.
std::string array_text(const Array& array, bool whole);

}  // namespace kernkeep::inline v1::command
