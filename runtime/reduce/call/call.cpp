#include "reduce/call/call.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/call/recent_plans.hpp"
#include "reduce/call/results.hpp"
#include "reduce/codegen/kernel_recipe.hpp"
#include "reduce/ops/weights.hpp"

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
      arguments_{reducers, options, runtime, weighted_ ? *weighted_ : input},
      plan_(plan_for(arguments_)) {
  if (input.has_weights()) check_weights(input, options, reducers);
}

std::vector<Recipe> Call::recipes() const {
  std::vector<Recipe> recipes;
  if (plan_->is_empty()) return recipes;
  for (const Stage& stage : plan_->stages())
    add_recipes(recipes, stage.bound.pass, stage.schedule->shapes);
  return recipes;
}

void Call::check_readable() const {
  for (const View& view : arguments_.input.views()) {
    if (view.data() || view.size() == 0) continue;
    throw Error(ErrorCode::invalid_argument, "the input is a null pointer");
  }
}

void Call::run(std::span<void* const> results) const { run(*plan_, arguments_, results); }

void Call::run(std::span<const Output> outputs) const {
  if (outputs.size() != arguments_.reducers.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} outputs were given for {} reducers", outputs.size(),
                            arguments_.reducers.size()));
  }
  std::array<void*, max_reducers> addresses;
  bool overlaps = false;
  bool in_c_order = true;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const View& output = outputs[i].view();
    check_output(outputs[i], result_type(i), arguments_.reducers[i].name());
    for (const View& view : arguments_.input.views()) overlaps |= may_overlap(view, output);
    in_c_order &= output.strides() == c_strides(output.shape(), output.dtype());
    addresses[i] = outputs[i].data();
  }

  if (overlaps && arguments_.options.missing == Missing::refuse) {
    const std::vector<Array> aside = run();
    for (std::size_t i = 0; i < outputs.size(); ++i) copy_elements(aside[i].view(), outputs[i]);
  } else if (in_c_order) {
    run(*plan_, arguments_, {addresses.data(), outputs.size()});
  } else {
    CallArguments strided = arguments_;
    strided.outputs = outputs;
    run(*plan_for(strided), strided, {addresses.data(), outputs.size()});
  }
}

std::vector<Array> Call::run(const PieceOfLines& piece) const {
  CallArguments call = arguments_;
  call.piece = &piece;
  Plan plan(plan_->signature(), call);
  return run_to_arrays(plan, call);
}

std::vector<Array> Call::run_to_arrays(Plan& plan, const CallArguments& call) const {
  std::vector<Array> results;
  results.reserve(call.reducers.size());
  std::array<void*, max_reducers> addresses;
  for (const ResultType& type : plan.result_types()) {
    const std::size_t next = results.size();
    addresses[next] = results.emplace_back(type.dtype, type.shape).data();
  }
  run(plan, call, {addresses.data(), results.size()}, results);
  return results;
}

void Call::run(Plan& plan, const CallArguments& call, std::span<void* const> results,
               std::span<Array> arrays) const {
  if (call.options.missing != Missing::refuse && arrays.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "only a result that is an Array can mark its missing elements: give a fill value");
  }
  if (plan.deferred_error()) throw Error(*plan.deferred_error());
  check_readable();
  if (plan.is_empty()) return;
  if (!plan.is_loaded()) plan.load(call.runtime);

  const Index first_position = call.piece ? call.piece->first_position : 0;
  for (const Stage& stage : plan.stages()) {
    const auto write = [&](const kernels::Arguments& with, std::span<void* const> targets) {
      return stage.run(call, plan.domain(), with, stage.origin_of(call, targets, first_position));
    };
    write_results(
        stage, {plan.result_types(), results, call.outputs, arrays, plan.domain().grouped}, write);
  }
}

}  // namespace kernkeep::inline v1::engine
