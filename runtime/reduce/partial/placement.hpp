#pragma once

#include <span>

#include <fmt/ranges.h>

#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::engine {

/// Throws Error if a reducer needs to know where its piece lies.
void check_without_placement(std::span<const Reducer> reducers);

/// Throws Error unless a piece of this shape lies within the whole. It is inline because the MPI
/// library needs it too.
inline void check_placement(const Dims& piece, const Placement& placement) {
  const Dims& offsets = placement.offsets;
  const Dims& whole = placement.shape;
  const auto refuse = [&](std::string_view complaint) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a piece of shape ({}) at offsets ({}) in a whole of shape ({}): {}",
                            fmt::join(piece, ", "), fmt::join(offsets, ", "),
                            fmt::join(whole, ", "), complaint));
  };
  if (offsets.size() != piece.size() || whole.size() != piece.size()) {
    refuse("each axis needs one offset and one length");
  }
  const bool empty = std::ranges::count(piece, 0) > 0;
  std::int64_t elements = 1;
  for (std::size_t axis = 0; axis < piece.size(); ++axis) {
    if (piece[axis] > whole[axis]) refuse("it is larger than the whole");
    if (!empty && (offsets[axis] < 0 || offsets[axis] > whole[axis] - piece[axis])) {
      refuse("it reaches outside the whole");
    }
    if (__builtin_mul_overflow(elements, std::max<std::int64_t>(whole[axis], 1), &elements)) {
      refuse("the whole must have fewer than 2^63 elements");
    }
  }
}

}  // namespace kernkeep::inline v1::engine
