#include "reduce/plan/description.hpp"

#include <algorithm>
#include <bit>

#include "reduce/expression/formula.hpp"
#include "reduce/groups/group_plan.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "resolve/resolver.hpp"

// Whatever varies in length follows its length, so that no two requests give the same words.
namespace kernkeep::inline v1::engine {
namespace {

/// Up to eight numbers below 256.
std::uint64_t packed(auto... small) {
  std::uint64_t word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(small)), ...);
  return word;
}

std::uint64_t bits(const Reducer::Scalar& scalar) {
  if (const auto* real = std::get_if<double>(&scalar)) return std::bit_cast<std::uint64_t>(*real);
  if (const auto* whole = std::get_if<std::int64_t>(&scalar)) return *whole;
  if (const auto* natural = std::get_if<std::uint64_t>(&scalar)) return *natural;
  return 0;
}

}  // namespace

inline std::uint64_t* Description::extend(std::size_t count) {
  if (size_ + count > capacity_) [[unlikely]] {
    if (many_.empty()) many_.assign(words_, words_ + size_);
    many_.resize(capacity_ = 2 * (size_ + count));
    words_ = many_.data();
  }
  size_ += count;
  return words_ + size_ - count;
}

inline void Description::add(auto... words) {
  std::uint64_t* next = extend(sizeof...(words));
  ((*next++ = static_cast<std::uint64_t>(words)), ...);
}

template <class Word>
inline void Description::add_all(std::span<const Word> words) {
  // One at a time, or the compiler calls memcpy for what is mostly one or two words.
  for (const Word word : words) add(std::bit_cast<std::uint64_t>(word));
}

Description::Description(const Request& request) {
  add(request.runtime.resolver().serial(), request.reducers.size());
  for (const Reducer& reducer : request.reducers) add_reducer(reducer, request.options);
  add_types(request.input);
  signature_size_ = size_;
  add_geometry(request);
}

void Description::add_reducer(const Reducer& reducer, const Options& options) {
  const ReducerOptions own(reducer, options);
  const int dtype = own.dtype ? 1 + static_cast<int>(*own.dtype) : 0;
  add(packed(reducer.op().value_or(Op{}), reducer.custom() != nullptr, own.q.index(),
             own.fill.index(), own.has_own_fill(), own.initial.index(), dtype),
      std::bit_cast<std::uint64_t>(own.ddof), own.min_count, bits(own.fill), bits(own.initial),
      own.q_values().size());
  add_all(own.q_values());
  if (reducer.custom()) {
    add(own.own->digest.high, own.own->digest.low, own.parameters.size());
    add_all(own.parameters);
  }
}

void Description::add_types(const Input& input) {
  const Formula* const formula = input.formula();
  add(packed(input.views().size(), input.has_mask(), input.has_weights(), formula != nullptr));
  if (formula) add(formula->digest.high, formula->digest.low);
  for (const View& view : input.views()) {
    add(packed(view.stored_dtype(), view.byte_order() == std::endian::native, view.casts().size()));
    for (const DType type : view.casts()) add(type);
  }
}

void Description::add_geometry(const Request& request) {
  const Options& options = request.options;
  const auto add_dims = [&](const Dims& dims) { add_all(std::span(dims.begin(), dims.size())); };
  add(options.groups ? options.groups->plan().serial() : 0, options.origin,
      packed(options.keepdims, options.axes ? 1 + options.axes->size() : 0,
             request.input.shape().size(), request.outputs.size()));
  if (options.axes) add_dims(*options.axes);
  add_dims(request.input.shape());
  for (const View& view : request.input.views()) add_dims(view.strides());
  for (const Output& output : request.outputs) add_dims(output.view().strides());
}

}  // namespace kernkeep::inline v1::engine
