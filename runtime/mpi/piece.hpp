#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::mpi {

/// One rank's part in a reduction, and what follows from it for the whole. It refers to its
/// arguments.
struct Piece {
  /// Throws Error if they cannot be reduced across ranks. `where` may be null.
  Piece(const Reduction& its_reduction, const Input& its_input, const Placement* where);

  bool reduces_all_axes() const { return reduced.count() == input.shape().size(); }
  /// Whether it lies in a whole, of which it has nothing.
  bool is_left_out() const { return placement != nullptr && input.views().front().size() == 0; }
  /// How many elements of an array of this shape lie along the reduced axes.
  std::uint64_t reduced_length(const Dims& shape) const;
  /// What this rank merges and finishes with. Its result is empty only if the whole's is.
  const Input& like() const { return is_left_out() && widened ? *widened : input; }

  const Reduction& reduction;
  const Input& input;
  const Placement* placement;
  /// Of the whole's results.
  std::vector<ResultType> types;
  std::bitset<Dims::capacity> reduced;
  /// Where its own results lie in those.
  Dims result_offsets;
  /// If it is less than the whole along an axis that is kept: one that is not, with no elements.
  std::optional<Input> widened;
};

/// All that the ranks must have in common, as in "mean of float32, shape (*, 3), along axes (0)".
std::string describe(const Piece& piece);

}  // namespace kernkeep::inline v1::mpi
