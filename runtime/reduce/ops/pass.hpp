#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernkeep/reducer.hpp"
#include "reduce/ops/input_type.hpp"

namespace kernkeep::inline v1::engine {

/// One reducer's place in a pass.
struct Slot {
  bool is_converted() const { return written != returned; }

  Reducer reducer;
  std::size_t result;  ///< Its position in the caller's list.
  DType written;       ///< By the kernel.
  DType returned;      ///< To the caller.
};

/// The reducers that one kernel computes, in one reading of the values: the mergeable ones, or
/// order statistics that share a sort, or a gathered reducer.
struct Pass {
  bool mergeable() const { return slots.front().reducer.mergeable(); }
  bool needs_positions() const;
  bool has_custom() const;
  /// Whether it has a built-in reducer whose result rounds. For those, a planner must choose the
  /// same order of operations whatever else is in the pass.
  bool rounds() const;
  /// Whether the values must come in C order.
  bool needs_order() const { return !mergeable() && slots.front().reducer.custom() != nullptr; }
  /// The streams that the kernel reads.
  std::size_t inputs() const { return values.views.size() + (needs_positions() ? 1 : 0); }
  /// The reducers that are compiled in. One quantile stands for all that share its sort.
  std::vector<Reducer> compiled() const;

  InputType values;
  /// In an order of their own, so that a list in any order finds the same kernel.
  std::vector<Slot> slots;
  std::optional<Windows> windows{};
};

/// Throws Error if a reducer does not take such an input.
std::vector<Pass> passes_of(std::span<const Reducer> reducers, const InputType& input);

}  // namespace kernkeep::inline v1::engine
