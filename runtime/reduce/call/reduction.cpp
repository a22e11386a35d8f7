#include "kernkeep/reduce.hpp"
#include "reduce/call/call.hpp"
#include "reduce/call/coverage.hpp"

namespace kernkeep::inline v1 {
namespace {

engine::Call call_of(const Reduction& reduction, const Input& input) {
  return {reduction.reducers(), reduction.options(), reduction.runtime(), input};
}

}  // namespace

Reduction::Reduction(std::vector<Reducer> reducers, Options options, Runtime runtime)
    : reducers_(std::move(reducers)), options_(std::move(options)), runtime_(std::move(runtime)) {
  const os::DefaultFloatingPoint environment;
  engine::check_options(reducers_, options_);
}

std::vector<Recipe> Reduction::recipes(const Input& like, Cover cover) const {
  if (cover == Cover::this_layout) return call_of(*this, like).recipes();
  return engine::covering_recipes(reducers_, options_, like, engine::usual_domains);
}

void Reduction::prepare(const Input& like, Cover cover) const {
  runtime_.compile(recipes(like, cover));
}

std::vector<ResultType> Reduction::result_types(const Input& like) const {
  const engine::Call call = call_of(*this, like);
  std::vector<ResultType> types;
  types.reserve(reducers_.size());
  for (std::size_t i = 0; i < reducers_.size(); ++i) types.push_back(call.result_type(i));
  return types;
}

std::vector<Array> Reduction::run(const Input& input) const { return call_of(*this, input).run(); }

void Reduction::run(const Input& input, std::span<const Output> outputs) const {
  call_of(*this, input).run(outputs);
}

Array Reduction::partial(const Input& piece, std::int64_t first_index) const {
  return call_of(*this, piece).partial(first_index);
}

Array Reduction::partial(const Input& piece, const Placement& placement) const {
  return call_of(*this, piece).partial(placement);
}

Array Reduction::merge(const Input& like, std::span<const View> states) const {
  return call_of(*this, like).merge(states);
}

std::vector<Array> Reduction::finish(const Input& like, const View& states) const {
  return call_of(*this, like).finish(states);
}

Array reduce(const Reducer& reducer, const Input& input, const Options& options,
             const Runtime& runtime) {
  const engine::Call call({&reducer, 1}, options, runtime, input);
  Array result(call.result_type(0).dtype, call.result_type(0).shape);
  void* const address = result.data();
  call.run(std::span(&address, 1));
  return result;
}

}  // namespace kernkeep::inline v1
