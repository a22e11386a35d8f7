#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "command/bundle/selection.hpp"

namespace kernkeep::inline v1::command {

struct Build {
  /// One for each kernel.
  std::vector<std::string> objects;
  std::uint64_t compiles = 0;
};

/// Takes each kernel from the cache of `settings` or else compiles it, `jobs` at a time, and shows
/// the progress if standard error is a terminal. It tries them all before it throws one Error that
/// lists every failure.
Build build_in_parallel(std::span<const WantedKernel> kernels, const Settings& settings,
                        std::size_t jobs);

}  // namespace kernkeep::inline v1::command
