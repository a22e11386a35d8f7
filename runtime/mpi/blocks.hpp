#pragma once

#include <string>
#include <string_view>

#include "kernkeep/dims.hpp"

namespace kernkeep::inline v1::mpi {

/// The message for one rank's block, which lies within the whole and is not empty. The messages of
/// several ranks may be joined.
std::string encode_block(int rank, const Dims& offsets, const Dims& shape);

/// Throws Error unless each element of the whole is in exactly one of the blocks. It sweeps along
/// one axis, and names the ranks that overlap. Counting elements would miss an overlap beside a
/// gap.
void check_blocks(std::string_view encoded, const Dims& whole);

}  // namespace kernkeep::inline v1::mpi
