#pragma once

#include <algorithm>
#include <bit>

namespace kernkeep::inline v1::mpi {

/// One rank's place in the binomial tree whose root is rank 0. A subtree is a run of ranks that
/// starts with its root, so folding in the children one after another keeps rank order. A rank has
/// few neighbours, and holds only the kernels that its subtree wants.
struct Tree {
  int rank = 0;
  int size = 1;

  bool is_root() const noexcept { return rank == 0; }
  int parent() const noexcept { return rank & (rank - 1); }
  int children() const noexcept {
    const auto fitting = static_cast<int>(std::bit_width(static_cast<unsigned>(size - 1 - rank)));
    return std::min(fitting, std::countr_zero(static_cast<unsigned>(rank)));
  }
  /// The rank of child number `branch`.
  int child(int branch) const noexcept { return rank + (1 << branch); }
  /// The number of the child whose subtree holds `descendant`.
  int branch_to(int descendant) const noexcept {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(descendant - rank))) - 1;
  }
};

}  // namespace kernkeep::inline v1::mpi
