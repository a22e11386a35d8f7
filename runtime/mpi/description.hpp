#pragma once

#include <string>

#include "piece.hpp"

namespace kernkeep::inline v1::mpi {

/// All that the ranks must have in common, as in "mean of float32, shape (*, 3), along axes (0)".
std::string describe(const Piece& piece);

}  // namespace kernkeep::inline v1::mpi
