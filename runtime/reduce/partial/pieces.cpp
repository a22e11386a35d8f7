#include "reduce/partial/pieces.hpp"

#include <fmt/ranges.h>

#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/partial/states.hpp"

namespace kernkeep::inline v1::engine {

std::optional<std::string> why_not_in_pieces(std::span<const Reducer> reducers,
                                             const Options& options) {
  if (has_windows(reducers)) return "a reduction over windows cannot be done in pieces";
  if (options.groups && !options.groups->plan().labels()) {
    return "a reduction over groups cannot be done in pieces, unless each makes them from its "
           "labels";
  }
  for (const Reducer& reducer : reducers) {
    if (reducer.mergeable()) continue;
    return fmt::format("{} needs all the values in one place, so it is not mergeable",
                       reducer.name());
  }
  return std::nullopt;
}

void check_without_placement(std::span<const Reducer> reducers) {
  for (const Reducer& reducer : reducers) {
    if (!info_of(reducer).needs_positions) continue;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} of a piece needs the piece's offsets and the shape of the whole",
                            reducer.name()));
  }
}

void check_placement(const Dims& piece, const Placement& placement) {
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

Array merge_patches(const Reduction& reduction, const Input& like,
                    std::span<const StatePatch> patches, const Dims& shape) {
  return States(Call(reduction, like)).merge(patches, shape);
}

}  // namespace kernkeep::inline v1::engine
