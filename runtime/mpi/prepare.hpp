#pragma once

#include <span>
#include <string>
#include <vector>

#include "collective.hpp"
#include "kernkeep/runtime.hpp"

namespace kernkeep::inline v1::mpi {

/// The kernels that one rank wants and does not have in memory.
struct MissingKernels {
  MissingKernels() = default;
  /// Throws Error for a recipe that no one could compile.
  MissingKernels(const Runtime& its_runtime, std::span<const Recipe> recipes);

  bool any() const noexcept { return !requests.empty(); }

  const Runtime* runtime = nullptr;
  std::vector<std::string> requests;
};

/// Collective, after the ranks have agreed that some lack kernels. Loads them all, or leaves a
/// failure in `call` on some rank, for the next `agree`.
void supply(Collective& call, const MissingKernels& missing);

}  // namespace kernkeep::inline v1::mpi
