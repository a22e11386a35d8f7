#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "kernkeep/execution.hpp"
#include "kernkeep/runtime.hpp"
#include "reduce/array/memory.hpp"

namespace kernkeep::inline v1::engine {

inline constexpr Index none_refused = std::numeric_limits<Index>::max();

/// All that one thread writes to, beside results.
struct Worker {
  Scratch states;
  Scratch workspace;
  Scratch offsets;
  Index first_refused = none_refused;
};

/// The threads of one pass. It refers to `execution`.
class Team {
 public:
  /// `work` is about how many values there are to add up, or as many as would take as long. A team
  /// for little work is the calling thread alone, and costs nothing.
  Team(const Execution& execution, const Runtime& runtime, Index work) : execution_(execution) {
    if (work >= 2 * work_for_a_thread) grow(runtime, work / work_for_a_thread);
  }

  int size() const { return size_; }
  /// The calling thread's. It also learns what the others refused.
  Worker& leader() { return leader_; }

  /// Calls `task(i, worker)` for each `i` below `count`, in any order, and then throws anything
  /// that one threw.
  void for_each(Index count, const auto& task) {
    if (size_ > 1 && count > 1) return in_parallel(count, std::cref(task));
    for (Index i = 0; i < count; ++i) task(i, leader_);
  }

 private:
  /// Less than this takes a thread about as long as it takes to wake.
  static constexpr Index work_for_a_thread = Index{1} << 17;

  void grow(const Runtime& runtime, Index worthwhile);
  void in_parallel(Index count, const std::function<void(Index, Worker&)>& task);

  const Execution& execution_;
  int size_ = 1;
  Worker leader_;
};

}  // namespace kernkeep::inline v1::engine
