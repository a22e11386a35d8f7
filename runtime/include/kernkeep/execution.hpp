#pragma once

#include <cstddef>
#include <functional>

namespace kernkeep::inline v1 {

/// Where the blocks of a large reduction run. The result does not depend on it. By default they
/// run on the calling thread and oneTBB's workers.
struct Execution {
  /// The most threads to use: 1 is serial, and 0 leaves it to the Runtime's settings.
  int threads = 0;
  /// The host's own threads, in place of those. It must call `task(i)` once for each `i` below
  /// `count`, on any threads in any order, and return when all are done. `task` does not throw.
  std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)> scheduler{};
};

}  // namespace kernkeep::inline v1
