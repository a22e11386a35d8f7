#include "reduce/call/plan_key.hpp"

#include <bit>

#include "reduce/array/scalar.hpp"
#include "reduce/expression/formula.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "resolve/resolver.hpp"

// Whatever varies in length follows its length, so that no two calls give the same words.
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

/// Writes as many words as there is room for, and counts them all.
class Writer {
 public:
  explicit Writer(std::span<std::uint64_t> room) : room_(room) {}

  std::size_t size() const { return size_; }

  void add_signature(const CallArguments& call) {
    add(call.runtime.resolver().serial(), call.reducers.size());
    for (const Reducer& reducer : call.reducers) add_reducer(reducer, call.options);
    const Input& input = call.input;
    const Formula* const formula = input.formula();
    const std::optional<Groups>& groups = call.options.groups;
    add(packed(input.views().size(), input.has_mask(), input.has_weights(), formula != nullptr,
               groups && groups->plan().weight_type(), call.options.missing));
    if (formula) add(formula->digest.high, formula->digest.low);
    for (const View& view : input.views()) {
      add(packed(view.stored_dtype(), view.byte_order() == std::endian::native,
                 view.casts().size()));
      for (const DType type : view.casts()) add(type);
    }
  }

  void add_geometry(const CallArguments& call) {
    const Options& options = call.options;
    add(options.groups ? options.groups->plan().serial() : 0, options.origin,
        packed(options.keepdims, options.axes ? 1 + options.axes->size() : 0,
               call.input.shape().size(), call.outputs.size()));
    if (options.axes) add_all(*options.axes);
    add_all(call.input.shape());
    for (const View& view : call.input.views()) add_all(view.strides());
    for (const Output& output : call.outputs) add_all(output.view().strides());
  }

 private:
  void add_reducer(const Reducer& reducer, const Options& options) {
    const ReducerOptions own(reducer, options);
    const int dtype = own.dtype ? 1 + static_cast<int>(*own.dtype) : 0;
    const bool windowed = own.own != nullptr && own.own->windows.has_value();
    const int kind = (reducer.custom() ? 1 : 0) + (windowed ? 2 : 0) +
                     (has_whole_result(reducer) ? 4 : 0) + (has_float32_q(reducer) ? 8 : 0);
    add(packed(reducer.op().value_or(Op{}), kind, own.q.index(), own.fill.index(),
               own.has_own_fill(), own.initial.index(), dtype, own.method),
        std::bit_cast<std::uint64_t>(own.ddof), own.min_count);
    if (windowed) add(own.own->windows->before(), own.own->windows->after());
    if (is_given(own.fill)) add(bits(own.fill));
    if (is_given(own.initial)) add(bits(own.initial));
    if (own.has_q_list()) add(own.q_values().size());
    add_all(own.q_values());
    if (reducer.custom()) {
      add(own.own->digest.high, own.own->digest.low, own.parameters.size());
      add_all(own.parameters);
    }
  }

  void add(auto... words) {
    if (size_ + sizeof...(words) <= room_.size()) {
      std::uint64_t* next = &room_[size_];
      ((*next++ = static_cast<std::uint64_t>(words)), ...);
    }
    size_ += sizeof...(words);
  }

  void add_all(const auto& words) {
    for (const auto word : words) add(std::bit_cast<std::uint64_t>(word));
  }

  std::span<std::uint64_t> room_;
  std::size_t size_ = 0;
};

}  // namespace

// Flattened, so that the writer stays in registers.
[[gnu::flatten]] PlanKey::PlanKey(const CallArguments& call) {
  for (std::span<std::uint64_t> room = few_;; room = many_) {
    Writer writer(room);
    writer.add_signature(call);
    signature_size_ = writer.size();
    writer.add_geometry(call);
    words_ = room.data();
    size_ = writer.size();
    if (size_ <= room.size()) return;
    many_.resize(size_);
  }
}

}  // namespace kernkeep::inline v1::engine
