#include <algorithm>

#include <fmt/core.h>

#include "kernkeep/reduce.hpp"
#include "reduce/ops/arguments.hpp"
#include "reduce/run/call.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::Call;
using engine::to_string;

Call call_of(const Reduction& reduction, const Input& input) {
  return {reduction.reducers(), reduction.options(), reduction.runtime(), input};
}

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

}  // namespace

Reduction::Reduction(std::vector<Reducer> reducers, Options options, Runtime runtime)
    : reducers_(std::move(reducers)), options_(std::move(options)), runtime_(std::move(runtime)) {
  engine::check_options(reducers_, options_);
}

std::vector<Recipe> Reduction::recipes(const Input& like, Cover cover) const {
  std::vector<Recipe> recipes;
  engine::for_each_pass(reducers_, [&](const engine::Pass& pass) {
    const engine::LoopShapeSet shapes = cover == Cover::every_layout
                                            ? engine::LoopShapeSet::all()
                                            : call_of(*this, like).shapes(pass);
    shapes.for_each([&](engine::LoopShape shape) {
      Recipe recipe = engine::kernel_recipe(pass, like, shape);
      if (std::ranges::find(recipes, recipe) == recipes.end()) recipes.push_back(std::move(recipe));
    });
  });
  return recipes;
}

void Reduction::prepare(const Input& like, Cover cover) const {
  runtime_.compile(recipes(like, cover));
}

std::vector<ResultType> Reduction::result_types(const Input& like) const {
  const Call call = call_of(*this, like);
  std::vector<ResultType> types;
  types.reserve(reducers_.size());
  for (std::size_t i = 0; i < reducers_.size(); ++i) types.push_back(call.result_type(i));
  return types;
}

std::vector<Array> Reduction::run(const Input& input) const {
  const Call call = call_of(*this, input);
  std::vector<Array> results;
  results.reserve(reducers_.size());
  for (std::size_t i = 0; i < reducers_.size(); ++i) {
    const ResultType type = call.result_type(i);
    results.emplace_back(type.dtype, type.shape);
  }
  call.run([&](std::size_t i) -> const Output& { return results[i].output(); });
  return results;
}

void Reduction::run(const Input& input, std::span<const Output> outputs) const {
  if (outputs.size() != reducers_.size()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} outputs were given for {} reducers",
                                                         outputs.size(), reducers_.size()));
  }
  const Call call = call_of(*this, input);
  bool overlaps = false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    check_output(outputs[i], call.result_type(i), reducers_[i].name());
    for (const View& view : input.views()) overlaps |= engine::may_overlap(view, outputs[i].view());
  }
  if (!overlaps) {
    call.run([&](std::size_t i) -> const Output& { return outputs[i]; });
    return;
  }

  const std::vector<Array> aside = run(input);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    engine::copy_elements(aside[i].view(), outputs[i]);
}

Array Reduction::partial(const Input& piece, std::int64_t first_index) const {
  return call_of(*this, piece).partial(first_index);
}

Array Reduction::merge(const Input& like, std::span<const View> states) const {
  return call_of(*this, like).merge(states);
}

std::vector<Array> Reduction::finish(const Input& like, const View& states) const {
  return call_of(*this, like).finish(states);
}

Array reduce(const Reducer& reducer, const Input& input, const Options& options,
             const Runtime& runtime) {
  engine::check_options({&reducer, 1}, options);
  const Call call({&reducer, 1}, options, runtime, input);
  const ResultType type = call.result_type(0);
  Array result(type.dtype, type.shape);
  call.run([&](std::size_t) -> const Output& { return result.output(); });
  return result;
}

}  // namespace kernkeep::inline v1
