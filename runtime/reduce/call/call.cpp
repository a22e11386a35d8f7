#include "reduce/call/call.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "reduce/axes/axis_job.hpp"
#include "reduce/axes/folded_job.hpp"
#include "reduce/call/conclusion.hpp"
#include "reduce/call/recent_plans.hpp"
#include "reduce/codegen/kernel_recipe.hpp"
#include "reduce/labels/label_job.hpp"
#include "reduce/labels/labelled_axes.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/lists/list_job.hpp"
#include "reduce/ops/weights.hpp"
#include "reduce/windows/window_job.hpp"

namespace kernkeep::inline v1::engine {

void check_output(const Output& output, const ResultType& type, std::string_view name) {
  const View& view = output.view();
  const auto refuse = [&](ErrorCode code, const std::string& complaint) {
    throw Error(code, fmt::format("the output for {} {}", name, complaint));
  };
  if (view.dtype() != type.dtype) {
    refuse(ErrorCode::unsupported_type,
           fmt::format("must be {}, not {}", name_of(type.dtype), name_of(view.dtype())));
  }
  if (view.shape() != type.shape) {
    refuse(
        ErrorCode::invalid_argument,
        fmt::format("must have shape {}, not {}", to_string(type.shape), to_string(view.shape())));
  }
  if (view.size() == 0) return;
  if (!view.data()) refuse(ErrorCode::invalid_argument, "is a null pointer");
  for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
    if (view.shape()[axis] > 1 && view.strides()[axis] == 0) {
      refuse(ErrorCode::invalid_argument, "has a stride of 0, so its elements overlap");
    }
  }
}

Call::Call(std::span<const Reducer> reducers, const Options& options, const Runtime& runtime,
           const Input& input)
    : weighted_(options.groups ? with_entry_weights(input, options) : nullptr),
      request_{reducers, options, runtime, weighted_ ? *weighted_ : input},
      plan_(plan_for(request_)) {}

std::vector<Recipe> Call::recipes() const {
  std::vector<Recipe> recipes;
  if (plan_->is_empty()) return recipes;
  for (const Stage& stage : plan_->stages()) add_recipes(recipes, stage.bound.pass, stage.shapes);
  return recipes;
}

void Call::check_readable() const {
  for (const View& view : request_.input.views()) {
    if (view.data() || view.size() == 0) continue;
    throw Error(ErrorCode::invalid_argument, "the input is a null pointer");
  }
}

void Call::set_inputs(Addresses& origin, Index first_position) const {
  const std::span<const View> views = request_.input.views();
  for (std::size_t s = 0; s < views.size(); ++s) origin[s] = std::bit_cast<Index>(views[s].data());
  origin[views.size()] = first_position + request_.options.origin;
}

void Call::run(std::span<void* const> results) const { run(*plan_, {results}); }

std::vector<Array> Call::run_to_arrays(const PieceOfLines* piece) const {
  std::vector<Array> results;
  results.reserve(request_.reducers.size());
  std::array<void*, max_reducers> addresses;
  for (const ResultType& type : plan_->result_types()) {
    const std::size_t next = results.size();
    addresses[next] = results.emplace_back(type.dtype, type.shape).data();
  }
  run(*plan_, {.results = {addresses.data(), results.size()}, .piece = piece});
  return results;
}

void Call::run(std::span<const Output> outputs) const {
  if (outputs.size() != request_.reducers.size()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} outputs were given for {} reducers",
                                                         outputs.size(), request_.reducers.size()));
  }
  std::array<void*, max_reducers> addresses;
  bool overlaps = false;
  bool in_c_order = true;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const View& output = outputs[i].view();
    check_output(outputs[i], result_type(i), request_.reducers[i].name());
    for (const View& view : request_.input.views()) overlaps |= may_overlap(view, output);
    in_c_order &= output.strides() == c_strides(output.shape(), output.dtype());
    addresses[i] = outputs[i].data();
  }

  if (overlaps) {
    const std::vector<Array> aside = run();
    for (std::size_t i = 0; i < outputs.size(); ++i) copy_elements(aside[i].view(), outputs[i]);
  } else if (in_c_order) {
    run(*plan_, {{addresses.data(), outputs.size()}, outputs});
  } else {
    Request strided = request_;
    strided.outputs = outputs;
    run(*plan_for(strided), {{addresses.data(), outputs.size()}, outputs});
  }
}

void Call::run(Plan& plan, const Destination& to) const {
  if (plan.objection()) throw Error(*plan.objection());
  check_readable();
  if (plan.is_empty()) return;
  if (!plan.is_loaded()) plan.load(request_.runtime);

  for (const Stage& stage : plan.stages()) {
    Addresses origin;
    set_inputs(origin, to.piece ? to.piece->first_position : 0);
    std::size_t stream = stage.layout.inputs();
    for (const Slot& slot : stage.bound.pass.slots) {
      origin[stream++] = std::bit_cast<Index>(to.results[slot.result]);
    }
    if (stage.concludes) {
      run_and_conclude(stage, origin, to);
    } else {
      run_stage(stage, origin, to.piece);
    }
  }
}

void Call::run_stage(const Stage& stage, const Addresses& origin, const PieceOfLines* piece) const {
  const KernelSet& kernels = stage.bound.kernels;
  Team team(request_.options.execution, request_.runtime, stage.work);
  const auto* const axes = std::get_if<AlongAxes>(&stage.schedule);
  if (axes && axes->fold > 1) {
    FoldedJob{stage.layout, axes->fold, origin, kernels[axes->shape], stage.arguments}.run(team);
  } else if (axes) {
    AxisJob{*axes->tiling, origin, kernels[axes->shape], stage.arguments}.run(team);
  } else if (piece) {
    run_piece_of_lines(stage, origin, *piece, team);
  } else if (const auto* const windows = std::get_if<OverWindows>(&stage.schedule)) {
    WindowJob{*windows, stage.layout, origin, kernels[windows->shape], stage.arguments}.run(team);
  } else {
    run_groups(stage, stage.layout, stage.schedule, origin, nullptr, team);
  }
  const Index refused = team.leader().first_refused;
  if (refused == none_refused) return;
  throw stage.bound.refusal(request_.options.groups ? std::optional(refused) : std::nullopt);
}

void Call::run_groups(const Stage& stage, const Layout& layout, const Schedule& schedule,
                      Addresses origin, const StateRecords* records, Team& team) const {
  const GroupPlan& groups = request_.options.groups->plan();
  const KernelSet& kernels = stage.bound.kernels;
  if (const auto* const labels = std::get_if<OverLabels>(&schedule)) {
    const kernels::Table& table = kernels[labels->shape];
    LabelJob{*labels, layout, *groups.labels(), origin, table, stage.arguments, records}.run(team);
    return;
  }
  const auto copies = copy_for_joining(request_.input, plan_->domain(), origin);
  const auto& lists = std::get<OverLists>(schedule);
  ListJob{lists, layout, groups.lists(), origin, kernels, stage.arguments, records}.run(team);
}

void Call::run_and_conclude(const Stage& stage, Addresses& origin, const Destination& to) const {
  const std::vector<Slot>& slots = stage.bound.pass.slots;
  Index* const addresses = &origin[stage.layout.inputs()];
  std::array<void*, max_reducers> targets;
  std::vector<Array> aside;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    targets[i] = std::bit_cast<void*>(addresses[i]);
    if (!slots[i].is_converted()) continue;
    const Array& written = aside.emplace_back(slots[i].written, result_type(slots[i].result).shape);
    addresses[i] = std::bit_cast<Index>(written.data());
  }
  run_stage(stage, origin, to.piece);

  auto next_aside = aside.begin();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!stage.bound.concludes(i)) continue;
    const ResultType& type = result_type(slots[i].result);
    const Output output = to.outputs.empty() ? Output(targets[i], type.dtype, type.shape)
                                             : to.outputs[slots[i].result];
    const View& written = slots[i].is_converted() ? next_aside++->view() : output.view();
    conclude(stage.bound, i, written, output);
  }
}

}  // namespace kernkeep::inline v1::engine
