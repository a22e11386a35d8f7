// The methods of Call that reduce an array piece by piece.

#include <bit>
#include <cstring>

#include <fmt/core.h>

#include "reduce/axes/axis_job.hpp"
#include "reduce/axes/folded_job.hpp"
#include "reduce/call/call.hpp"
#include "reduce/call/conclusion.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/partial/placement.hpp"

namespace kernkeep::inline v1::engine {
namespace {

const kernels::Table& table_of(const Stage& stage) {
  const KernelSet& kernels = stage.bound.kernels;
  if (const auto* axes = std::get_if<AlongAxes>(&stage.schedule)) return kernels[axes->shape];
  if (const auto* labels = std::get_if<OverLabels>(&stage.schedule)) return kernels[labels->shape];
  return kernels[LoopShape::across];  // Labels of long rows.
}

bool has_lists(const Options& options) {
  return options.groups && options.groups->plan().labels() == nullptr;
}

/// Positions count in C order over the reduced axes, of the piece and of the whole.
Index position_in_whole(Index position, const Dims& piece, AxisSet reduced,
                        const Placement& placement) {
  Index placed = 0;
  Index stride = 1;
  for (std::size_t axis = piece.size(); axis-- > 0;) {
    if (!contains(reduced, axis)) continue;
    placed += (placement.offsets[axis] + position % piece[axis]) * stride;
    position /= piece[axis];
    stride *= placement.shape[axis];
  }
  return placed;
}

}  // namespace

void check_without_placement(std::span<const Reducer> reducers) {
  for (const Reducer& reducer : reducers) {
    if (!info_of(reducer).needs_positions) continue;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} of a piece needs the piece's offsets and the shape of the whole",
                            reducer.name()));
  }
}

std::optional<std::string> Call::objection_to_pieces() const {
  if (plan_->domain().windowed) return "a reduction over windows cannot be done in pieces";
  if (has_lists(request_.options)) {
    return "a reduction over groups cannot be done in pieces, unless they are made from labels";
  }
  for (const Reducer& reducer : request_.reducers) {
    if (reducer.mergeable()) continue;
    return fmt::format("{} is not mergeable: it needs all of its values at once", reducer.name());
  }
  if (plan_->stages().size() > 1) {
    return "reducers that read the values as different types cannot be done in pieces together";
  }
  return std::nullopt;
}

/// With its kernel loaded.
const Stage& Call::only_stage() const {
  if (const auto objection = objection_to_pieces()) {
    throw Error(ErrorCode::invalid_argument, *objection);
  }
  if (!plan_->is_loaded()) plan_->load(request_.runtime);
  return plan_->stages().front();
}

Array Call::partial(Index first_position) const {
  const Stage& stage = only_stage();
  check_readable();
  const kernels::Table& table = table_of(stage);
  const StateRecords records(table);

  Dims with_records = plan_->domain().shape;
  with_records.push_back(records.record_size());
  Array states(DType::uint8, with_records);
  if (states.size() == 0) return states;

  // The records are the one result. They are in C order, so the loop shape is that of the plan.
  const Index* const strides[] = {states.view().strides().begin()};
  Layout layout = layout_of(stage.bound.pass, request_, plan_->domain(), strides);
  const Schedule schedule =
      schedule_of(layout, stage.bound.pass, request_, plan_->domain(), strides);
  Addresses origin;
  set_inputs(origin, first_position);
  origin[layout.inputs()] = std::bit_cast<Index>(states.data());
  Team team(request_.options.execution, request_.runtime, stage.work);
  if (request_.options.groups) {
    run_groups(stage, layout, schedule, origin, &records, team);
  } else if (const auto& axes = std::get<AlongAxes>(schedule); axes.fold > 1) {
    const Buffer<char> merged =
        FoldedJob{layout, axes.fold, origin, table, stage.arguments}.states(records, team);
    std::memcpy(states.data(), merged.get(), states.size());
  } else {
    const Tiling tiling(layout, layout.reduced.all(), axes.shape, table.pack_size);
    AxisJob{tiling, origin, table, stage.arguments, nullptr, &records}.run(team);
  }
  return states;
}

// A block's values keep their order in the whole, so the kernel picks the same ones either way.
Array Call::partial(const Placement& placement) const {
  const Dims& shape = request_.input.shape();
  check_placement(shape, placement);
  Array states = partial(0);
  const Stage& stage = only_stage();
  if (!stage.bound.pass.needs_positions() || element_count(shape) == 0) return states;

  const StateRecords records(table_of(stage));
  const Index origin = request_.options.origin;
  for (Index at = 0; at < states.size(); at += records.record_size()) {
    records.change_positions(static_cast<char*>(states.data()) + at, [&](Index own) {
      return origin + position_in_whole(own - origin, shape, plan_->domain().reduced, placement);
    });
  }
  return states;
}

Array Call::merge(std::span<const View> states) const {
  const Stage& stage = only_stage();
  return StateRecords(table_of(stage)).merge(states, stage.arguments);
}

std::vector<Array> Call::finish(const View& states) const {
  const Stage& stage = only_stage();
  const std::vector<Slot>& slots = stage.bound.pass.slots;
  const StateRecords records(table_of(stage));
  const Dims shape = records.shape_of(states);

  std::vector<Array> written;
  written.reserve(slots.size());
  for (const Slot& slot : slots) written.emplace_back(slot.written, shape);
  if (!records.finish(states, stage.arguments, stage.layout.inputs(), written)) {
    throw stage.bound.refusal(std::nullopt);
  }

  std::vector<Array> results = written;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    Array& result = results[slots[i].result];
    result = slots[i].is_converted() ? Array(slots[i].returned, shape) : written[i];
    if (stage.bound.concludes(i)) conclude(stage.bound, i, written[i].view(), result.output());
  }
  return results;
}

}  // namespace kernkeep::inline v1::engine
