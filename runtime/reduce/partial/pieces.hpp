#pragma once

#include <optional>
#include <span>
#include <string>

#include "kernkeep/reduce.hpp"

// What MPI and the bindings need to know of arrays in pieces. It is exported for the MPI library.
namespace kernkeep::inline v1::engine {

/// Why such a reduction cannot be done in pieces, if it cannot.
KERNKEEP_API std::optional<std::string> why_not_in_pieces(std::span<const Reducer> reducers,
                                                          const Options& options);

/// Throws Error if a reducer needs to know where its piece lies.
void check_without_placement(std::span<const Reducer> reducers);

/// Throws Error unless a piece of this shape lies within the whole.
KERNKEEP_API void check_placement(const Dims& piece, const Placement& placement);

/// The states for a part of the results.
struct StatePatch {
  View states;
  /// Of its first state among all. None stand for zeros.
  Dims offsets{};
  /// If there are any, the number of each of its groups among all. They ascend.
  std::span<const std::int64_t> groups{};
};

/// `States::merge`.
KERNKEEP_API Array merge_patches(const Reduction& reduction, const Input& like,
                                 std::span<const StatePatch> patches, const Dims& shape);

}  // namespace kernkeep::inline v1::engine
