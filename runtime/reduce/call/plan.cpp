#include "reduce/call/plan.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// An order statistic keeps copies of the values of a result. No machine has room for more.
constexpr int most_values_to_sort_log2 = 40;
/// Ranks within a few windows have 32 bits.
constexpr int most_values_in_sorted_window_log2 = 28;
constexpr Index most_small_work = 8192;

std::optional<Error> error_for_no_values(const BoundPass& bound, const Domain& domain,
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

std::optional<Error> error_for_size(const Stage& stage) {
  const Index longest = stage.schedule->longest;
  const Pass& pass = stage.bound.pass;
  const int limit = pass.windows ? most_values_in_sorted_window_log2 : most_values_to_sort_log2;
  if (pass.mergeable() || longest <= Index{1} << limit) return std::nullopt;
  return Error(ErrorCode::invalid_argument,
               fmt::format("{} would need a copy of {} values for one result: the limit is 2^{}",
                           pass.slots.front().reducer.name(), longest, limit));
}

}  // namespace

Stage::Stage(BoundPass& its_pass, const CallArguments& call, const Domain& domain,
             std::span<const Dims> strides)
    : bound(its_pass) {
  std::array<const Index*, max_reducers> without_q;
  for (std::size_t slot = 0; slot < strides.size(); ++slot) {
    without_q[slot] = strides[slot].begin() + (bound.slots[slot].has_q_axis ? 1 : 0);
  }
  schedule = make_schedule({bound.pass, call, domain, {without_q.data(), strides.size()}});
  // Selecting a value takes several times as long as adding it, and so does gathering it.
  work = saturated_product(schedule->work,
                           Index{bound.pass.mergeable() ? 1 : 8} * (domain.grouped ? 4 : 1));

  for (std::size_t slot = 0; slot < bound.slots.size(); ++slot) {
    const BoundPass::SlotOptions& own = bound.slots[slot];
    const Slot& place = bound.pass.slots[slot];
    is_direct &= !bound.needs_postprocessing(slot) && !own.marks_missing;
    for (Index i = 0; i < std::ssize(own.fractions); ++i) {
      fractions.push_back({.value = own.fractions[i],
                           .offset = own.has_q_axis ? i * strides[slot][0] : 0,
                           .result = static_cast<int>(slot),
                           .wide = place.written == DType::float64,
                           .ties_to_zero = !takes_q(place.reducer)});
    }
  }
}

void Stage::load(const Runtime& runtime) const {
  if (!bound.kernels.has(schedule->shapes))
    bound.kernels.load(runtime, bound.pass, schedule->shapes);
  schedule->cut(bound.kernels);
}

Addresses Stage::origin_of(const CallArguments& call, std::span<void* const> targets,
                           Index first_position) const {
  Addresses origin;
  std::size_t stream = 0;
  for (const View& view : call.input.views()) origin[stream++] = std::bit_cast<Index>(view.data());
  if (schedule->layout.has_positions()) origin[stream++] = first_position + call.options.origin;
  for (void* const target : targets) origin[stream++] = std::bit_cast<Index>(target);
  return origin;
}

Index Stage::run(const CallArguments& call, const Domain& domain, const kernels::Arguments& with,
                 const Addresses& origin, const StateRecords* records) const {
  Team team(call.options.execution, call.runtime, work);
  schedule->run({call, domain, origin, bound.kernels, with, records}, team);
  return team.leader().first_refused;
}

Plan::Plan(std::shared_ptr<Signature> signature, const CallArguments& call)
    : signature_(std::move(signature)),
      domain_(call.reducers, call.options, call.input.shape()),
      empty_(element_count(domain_.shape) == 0),
      small_(element_count(domain_.shape) <= most_small_work),
      result_types_(call.reducers.size()) {
  for (BoundPass& bound : signature_->passes) add_stage(bound, call);
}

void Plan::add_stage(BoundPass& bound, const CallArguments& call) {
  std::vector<Dims> strides;
  strides.reserve(bound.slots.size());
  for (const Slot& slot : bound.pass.slots) {
    const BoundPass::SlotOptions& own = bound.slots[strides.size()];
    ResultType& type = result_types_[slot.result];
    type.dtype = slot.returned;
    if (own.has_q_axis) type.shape.push_back(std::ssize(own.fractions));
    for (const Index length : domain_.shape) type.shape.push_back(length);
    // A result that must be converted is first written aside.
    const bool in_place = !call.outputs.empty() && !slot.is_converted();
    strides.push_back(in_place ? call.outputs[slot.result].view().strides()
                               : c_strides(type.shape, slot.written));
  }
  const Stage& stage = stages_.emplace_back(bound, call, domain_, strides);
  small_ &= stage.work <= most_small_work && stage.fractions.size() <= kernels::lanes &&
            !bound.pass.has_custom();
  if (!deferred_error_ && call.options.missing != Missing::mark_empty) {
    deferred_error_ = error_for_no_values(bound, domain_, call.input.shape());
  }
  if (!deferred_error_ && !empty_) deferred_error_ = error_for_size(stage);
}

void Plan::load(const Runtime& runtime) {
  for (const Stage& stage : stages_) stage.load(runtime);
  loaded_ = true;
}

}  // namespace kernkeep::inline v1::engine
