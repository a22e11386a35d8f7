#pragma once

#include <vector>

#include "collective.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::mpi {

/// `Communicator::run`. `reduction` is null if `call` has already failed on this rank.
std::vector<Array> reduce_pieces(Collective& call, const Reduction* reduction, const Input& piece);

}  // namespace kernkeep::inline v1::mpi
