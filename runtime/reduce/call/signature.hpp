#pragma once

#include <optional>
#include <vector>

#include "reduce/call/arguments.hpp"
#include "reduce/codegen/kernel_set.hpp"

namespace kernkeep::inline v1::engine {

/// A number that is no value of the result's type. Python has an exception of its own for that.
struct InitialOutOfRange : Error {
  using Error::Error;
};

/// A pass with the options of its reducers, as its kernels take them.
struct BoundPass {
  /// What belongs to the reducer in one slot.
  struct SlotOptions {
    std::vector<double> parameters;
    std::vector<double> fractions;  ///< Of an order statistic.
    bool has_q_axis = false;
    bool has_fill = false;
    bool marks_missing = false;
    std::optional<std::uint64_t> initial{};  ///< The bits of an element of the result.
  };

  /// Whether the host converts a slot's result, or joins `initial` to it, after the kernels.
  bool needs_postprocessing(std::size_t slot) const {
    return pass.slots[slot].is_converted() || slots[slot].initial;
  }
  /// The error for a result that a kernel refused.
  Error refusal(Index group, bool names_groups) const;

  Pass pass;
  std::vector<SlotOptions> slots{};
  std::vector<kernels::ResultOptions> results{};
  /// Those that plans have asked for so far.
  KernelSet kernels{};
};

/// Reducers, their options and the element types of an input: all that a reduction is before its
/// shape is known. Plans for inputs of different shapes share one, so a loop over arrays of
/// changing length plans only the layout again. It belongs to one thread.
struct Signature {
  /// The options must have passed `check_options`. Throws Error if the types do not suit them.
  explicit Signature(const CallArguments& call);
  Signature(const Signature&) = delete;
  Signature& operator=(const Signature&) = delete;

  std::vector<BoundPass> passes;
};

}  // namespace kernkeep::inline v1::engine
