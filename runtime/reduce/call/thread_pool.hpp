#pragma once

#include <cstddef>
#include <functional>

namespace kernkeep::inline v1::engine {

/// Calls `member(0)` on this thread, and `member(i)` for other `i` below `count` on such threads of
/// the process's one pool as come free before that call returns. Then it waits for those.
///
/// The pool grows to the largest `count - 1` that it is asked for, as far as the system lets it.
/// oneTBB cannot do this job: it starts a thread for every CPU, and aborts if one is refused.
/// `count` is at least 2, and `member` must not throw. Not for the child of a `fork`.
void run_on_pool(std::size_t count, const std::function<void(std::size_t)>& member);

}  // namespace kernkeep::inline v1::engine
