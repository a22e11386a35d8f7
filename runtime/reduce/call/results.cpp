#include "reduce/call/results.hpp"

#include <algorithm>

#include "reduce/call/missing.hpp"
#include "reduce/call/postprocess.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// Gives each result of `stage` the mask of the elements in which the kernels left a marker.
void mark_missing(const Stage& stage, const Destination& to, std::span<void* const> targets,
                  const SlotWriter& write) {
  const BoundPass& bound = stage.bound;
  const std::vector<Slot>& slots = bound.pass.slots;
  const auto is_in_doubt = [&](std::size_t i) {
    return bound.slots[i].marks_missing && may_equal_marker(slots[i]);
  };

  // Where a true result may equal the marker, only a missing one changes with it.
  std::vector<Array> again;
  std::vector<kernels::ResultOptions> flipped = bound.results;
  bool has_doubt = false;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    has_doubt |= is_in_doubt(i);
    flipped[i].fill_rule.fill = ~flipped[i].fill_rule.fill;
  }
  if (has_doubt) {
    std::vector<void*> addresses;
    addresses.reserve(slots.size());
    for (const Slot& slot : slots)
      addresses.push_back(again.emplace_back(slot.written, to.types[slot.result].shape).data());
    kernels::Arguments arguments = stage.arguments();
    arguments.results = flipped.data();
    write(arguments, addresses);
  }

  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!bound.slots[i].marks_missing) continue;
    Array& result = to.arrays[slots[i].result];
    const Output written(targets[i], slots[i].written, result.shape());
    if (auto mask = take_markers(written, is_in_doubt(i) ? again[i].data() : nullptr)) {
      result = result.with_missing(std::move(*mask));
    }
  }
}

}  // namespace

void write_and_postprocess(const Stage& stage, const Destination& to, const SlotWriter& write) {
  const BoundPass& bound = stage.bound;
  const std::vector<Slot>& slots = bound.pass.slots;
  std::vector<void*> targets;
  std::vector<Array> aside;
  targets.reserve(slots.size());
  for (const Slot& slot : slots) {
    targets.push_back(slot.is_converted()
                          ? aside.emplace_back(slot.written, to.types[slot.result].shape).data()
                          : to.addresses[slot.result]);
  }

  if (const Index refused = write(stage.arguments(), targets); refused != none_refused) {
    if (std::ranges::none_of(bound.slots, &BoundPass::SlotOptions::marks_missing)) {
      throw bound.refusal(refused, to.names_groups);
    }
    mark_missing(stage, to, targets, write);
  }

  auto next_aside = aside.begin();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!bound.needs_postprocessing(i)) continue;
    const std::size_t result = slots[i].result;
    const ResultType& type = to.types[result];
    const Output output = to.outputs.empty() ? Output(to.addresses[result], type.dtype, type.shape)
                                             : to.outputs[result];
    postprocess(bound, i, slots[i].is_converted() ? next_aside++->view() : output.view(), output);
  }
}

}  // namespace kernkeep::inline v1::engine
