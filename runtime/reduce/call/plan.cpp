#include "reduce/call/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/call/coverage.hpp"
#include "reduce/labels/labelled_axes.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// An order statistic keeps copies of the values of a result. No machine has room for more.
constexpr int most_values_to_sort_log2 = 40;
/// Ranks within a few windows have 32 bits.
constexpr int most_values_in_sorted_window_log2 = 28;
constexpr Index most_small_work = 8192;

/// Of each slot, the strides over the axes of the domain.
std::array<const Index*, max_reducers> without_q(const BoundPass& bound,
                                                 std::span<const Dims> strides) {
  std::array<const Index*, max_reducers> rest;
  for (std::size_t slot = 0; slot < strides.size(); ++slot) {
    rest[slot] = strides[slot].begin() + (bound.slots[slot].has_q_axis ? 1 : 0);
  }
  return rest;
}

const Labels* labels_of(const Request& request) {
  return request.options.groups ? request.options.groups->plan().labels() : nullptr;
}

std::optional<Error> object_to_no_values(const BoundPass& bound, const Domain& domain,
                                         const Dims& shape) {
  for (std::size_t axis = 0; axis < shape.size() && !domain.has_result_axis(); ++axis) {
    if (shape[axis] != 0 || !contains(domain.reduced, axis)) continue;
    for (std::size_t slot = 0; slot < bound.slots.size(); ++slot) {
      const Reducer& reducer = bound.pass.slots[slot].reducer;
      if (bound.slots[slot].has_fill || info_of(reducer).of_nothing != OfNothing::missing) continue;
      return Error(ErrorCode::invalid_argument,
                   fmt::format("{} has no values, as axis {} has length 0: give a fill value",
                               reducer.name(), axis));
    }
  }
  return std::nullopt;
}

std::optional<Error> object_to_size(const Stage& stage) {
  const Index longest = std::visit([](const auto& each) { return each.longest; }, stage.schedule);
  const Pass& pass = stage.bound.pass;
  const int limit = pass.windows ? most_values_in_sorted_window_log2 : most_values_to_sort_log2;
  if (pass.mergeable() || longest <= Index{1} << limit) return std::nullopt;
  return Error(ErrorCode::invalid_argument,
               fmt::format("{} would need a copy of {} values for one result: the limit is 2^{}",
                           pass.slots.front().reducer.name(), longest, limit));
}

DomainKind domain_kind(const Pass& pass, const Request& request) {
  if (pass.windows) return DomainKind::windows;
  if (!request.options.groups) return DomainKind::axes;
  return labels_of(request) ? DomainKind::labels : DomainKind::lists;
}

}  // namespace

Layout layout_of(const Pass& pass, const Request& request, const Domain& domain,
                 std::span<const Index* const> results) {
  if (!labels_of(request)) return {pass, request.input, domain, results};
  if (OverLabels::takes(pass, request.input, domain, results)) {
    return OverLabels::layout_for(pass, request.input, domain, results);
  }
  return joined_layout(pass, request.input, domain, results);
}

Schedule schedule_of(Layout& layout, const Pass& pass, const Request& request, const Domain& domain,
                     std::span<const Index* const> results) {
  if (pass.windows) return OverWindows(layout, pass);
  if (!request.options.groups) return AlongAxes(layout, pass);
  if (labels_of(request) && OverLabels::takes(pass, request.input, domain, results)) {
    return OverLabels(layout, *labels_of(request), domain, results);
  }
  return OverLists(layout, pass, request.options.groups->plan().lists());
}

Stage::Stage(BoundPass& its_pass, const Request& request, const Domain& domain,
             std::span<const Dims> strides)
    : bound(its_pass),
      layout(layout_of(bound.pass, request, domain,
                       {without_q(bound, strides).data(), strides.size()})),
      schedule(schedule_of(layout, bound.pass, request, domain,
                           {without_q(bound, strides).data(), strides.size()})),
      shapes(std::visit([](const auto& each) { return each.shapes(); }, schedule)) {
  if (!possible_shapes(bound.pass, domain_kind(bound.pass, request)).contains(shapes)) {
    throw Error(ErrorCode::internal, "a planner picked a loop shape that it does not list");
  }
  // Selecting a value takes several times as long as adding it, and so does gathering it.
  const Index weight = Index{bound.pass.mergeable() ? 1 : 8} * (domain.grouped ? 4 : 1);
  const Index values = std::visit([](const auto& each) { return each.work; }, schedule);
  work = std::min(values, INT64_MAX / weight) * weight;

  for (std::size_t slot = 0; slot < bound.slots.size(); ++slot) {
    const BoundPass::SlotOptions& own = bound.slots[slot];
    const DType written = bound.pass.slots[slot].written;
    concludes |= bound.concludes(slot);
    for (Index i = 0; i < std::ssize(own.fractions); ++i) {
      fractions.push_back({own.fractions[i], own.has_q_axis ? i * strides[slot][0] : 0,
                           static_cast<int>(slot), written == DType::float64});
    }
  }
  arguments = {bound.results.data(), fractions.data(), std::ssize(fractions)};
}

Plan::Plan(std::shared_ptr<Signature> signature, const Request& request)
    : signature_(std::move(signature)),
      domain_(request.options, signature_->passes.front().pass.windows.has_value(),
              request.input.shape()),
      empty_(element_count(domain_.shape) == 0),
      small_(element_count(domain_.shape) <= most_small_work),
      result_types_(request.reducers.size()) {
  for (BoundPass& bound : signature_->passes) add_stage(bound, request);
}

void Plan::add_stage(BoundPass& bound, const Request& request) {
  std::vector<Dims> strides;
  strides.reserve(bound.slots.size());
  for (const Slot& slot : bound.pass.slots) {
    const BoundPass::SlotOptions& own = bound.slots[strides.size()];
    ResultType& type = result_types_[slot.result];
    type.dtype = slot.returned;
    if (own.has_q_axis) type.shape.push_back(std::ssize(own.fractions));
    for (const Index length : domain_.shape) type.shape.push_back(length);
    // A result that must be converted is first written aside.
    const bool in_place = !request.outputs.empty() && !slot.is_converted();
    strides.push_back(in_place ? request.outputs[slot.result].view().strides()
                               : c_strides(type.shape, slot.written));
  }
  const Stage& stage = stages_.emplace_back(bound, request, domain_, strides);
  small_ &= stage.work <= most_small_work && stage.fractions.size() <= kernels::lanes &&
            std::ranges::none_of(bound.pass.slots, &Reducer::custom, &Slot::reducer);
  if (!objection_) objection_ = object_to_no_values(bound, domain_, request.input.shape());
  if (!objection_ && !empty_) objection_ = object_to_size(stage);
}

void Plan::load(const Runtime& runtime) {
  for (Stage& stage : stages_) {
    KernelSet& kernels = stage.bound.kernels;
    if (!kernels.has(stage.shapes)) kernels.load(runtime, stage.bound.pass, stage.shapes);
    if (auto* const axes = std::get_if<AlongAxes>(&stage.schedule)) {
      axes->tiling.emplace(stage.layout, stage.layout.reduced.all(), axes->shape,
                           kernels[axes->shape].pack_size);
    } else if (auto* const windows = std::get_if<OverWindows>(&stage.schedule)) {
      windows->cut(kernels[windows->shape]);
    }
  }
  loaded_ = true;
}

}  // namespace kernkeep::inline v1::engine
