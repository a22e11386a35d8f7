#include "kernkeep/reduce.hpp"
#include "reduce/call/call.hpp"
#include "reduce/call/coverage.hpp"
#include "reduce/partial/states.hpp"

namespace kernkeep::inline v1 {

Reduction::Reduction(std::vector<Reducer> reducers, Options options, Runtime runtime)
    : reducers_(std::move(reducers)), options_(std::move(options)), runtime_(std::move(runtime)) {
  const os::DefaultFloatingPoint environment;
  engine::check_options(reducers_, options_);
}

std::vector<Recipe> Reduction::recipes(const Input& like, Cover cover) const {
  if (cover == Cover::this_layout) return engine::Call(*this, like).recipes();
  return engine::covering_recipes(reducers_, options_, like, engine::usual_domains);
}

void Reduction::prepare(const Input& like, Cover cover) const {
  runtime_.compile(recipes(like, cover));
}

std::vector<ResultType> Reduction::result_types(const Input& like) const {
  const engine::Call call(*this, like);
  std::vector<ResultType> types;
  types.reserve(reducers_.size());
  for (std::size_t i = 0; i < reducers_.size(); ++i) types.push_back(call.result_type(i));
  return types;
}

std::vector<Array> Reduction::run(const Input& input) const {
  return engine::Call(*this, input).run();
}

void Reduction::run(const Input& input, std::span<const Output> outputs) const {
  engine::Call(*this, input).run(outputs);
}

Array Reduction::partial(const Input& piece, std::optional<std::int64_t> first_index) const {
  return engine::States(engine::Call(*this, piece)).of_piece(first_index);
}

Array Reduction::partial(const Input& piece, const Placement& placement) const {
  return engine::States(engine::Call(*this, piece)).of_piece(placement);
}

Array Reduction::merge(const Input& like, std::span<const View> states) const {
  return engine::States(engine::Call(*this, like)).merge(states);
}

std::vector<Array> Reduction::finish(const Input& like, const View& states) const {
  return engine::States(engine::Call(*this, like)).finish(states);
}

Array reduce(const Reducer& reducer, const Input& input, const Options& options,
             const Runtime& runtime) {
  const engine::Call call({&reducer, 1}, options, runtime, input);
  if (options.missing != Missing::refuse) return call.run().front();
  Array result(call.result_type(0).dtype, call.result_type(0).shape);
  void* const address = result.data();
  call.run(std::span(&address, 1));
  return result;
}

}  // namespace kernkeep::inline v1
