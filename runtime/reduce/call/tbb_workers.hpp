#pragma once

#include <cstddef>
#include <functional>

namespace kernkeep::inline v1::engine {

/// Calls `member(0)` on this thread, and `member(i)` for other `i` below `count` on such of
/// oneTBB's workers as come free before that call returns. Then it waits for those. All callers
/// together have oneTBB start no more workers than the largest `count - 1`.
///
/// `member` must not throw. Not for the child of a `fork`.
void run_with_tbb_workers(std::size_t count, const std::function<void(std::size_t)>& member);

}  // namespace kernkeep::inline v1::engine
