#pragma once

#include <functional>
#include <span>

#include "reduce/call/plan.hpp"

// From what kernels write to what the caller gets, be it from an input or from partial states.
namespace kernkeep::inline v1::engine {

/// Where the results of a call go, each list in the order of its reducers.
struct Destination {
  std::span<const ResultType> types;
  std::span<void* const> addresses;
  std::span<const Output> outputs;  ///< None, for C order.
  std::span<Array> arrays;          ///< They get the masks. None unless the results are Arrays.
  bool names_groups;                ///< Whether a refusal can say which group it is for.
};

/// Has the kernels write each slot to its address, and returns what `Stage::run` does.
using SlotWriter = std::function<Index(const kernels::Arguments&, std::span<void* const>)>;

/// `write_results` for a stage that is not direct.
void write_and_postprocess(const Stage& stage, const Destination& to, const SlotWriter& write);

/// Writes the results of one stage, by calling `write` as a SlotWriter. Throws Error for a result
/// that is missing, unless it can be filled or marked.
void write_results(const Stage& stage, const Destination& to, const auto& write) {
  if (!stage.is_direct) return write_and_postprocess(stage, to, std::cref(write));
  std::array<void*, max_reducers> targets;
  std::size_t count = 0;
  for (const Slot& slot : stage.bound.pass.slots) targets[count++] = to.addresses[slot.result];
  const Index refused = write(stage.arguments(), std::span<void* const>(targets.data(), count));
  if (refused != none_refused) throw stage.bound.refusal(refused, to.names_groups);
}

}  // namespace kernkeep::inline v1::engine
