#include "reduce/partial/state_tag.hpp"

#include <bit>

#include <fmt/core.h>

#include "cachekey/key.hpp"
#include "reduce/array/types.hpp"
#include "reduce/ops/operations.hpp"
#include "reduce/partial/description.hpp"

namespace kernkeep::inline v1::engine {
namespace {

constexpr std::uint64_t custom_code = 255;

/// Pieces that are reduced along all of their axes may have any number of those.
std::string axes_text(const Domain& domain, std::size_t rank) {
  Dims axes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (contains(domain.reduced, axis)) axes.push_back(static_cast<Index>(axis));
  }
  return fmt::format(", {} {}", domain.grouped ? "in groups along" : "along",
                     axes.size() == rank ? "all axes" : "axes " + to_string(axes));
}

}  // namespace

StateTag::StateTag(const CallArguments& call, const Domain& domain)
    : description_(describe(call.reducers, call.options, call.input, Detail::states) +
                   axes_text(domain, call.input.shape().size())) {
  std::string text = fmt::format("{} {}", description_, kernels::abi_revision);
  for (const Reducer& reducer : call.reducers)
    text += fmt::format(" {}", info_of(reducer).revision);
  const std::optional<Op> op = call.reducers.front().op();
  bits_ = Key::of(text).low << 16 | static_cast<std::uint64_t>(call.input.dtype()) << 8 |
          (op ? static_cast<std::uint64_t>(*op) + 1 : custom_code);
}

Dims StateTag::shape_of(const View& states) {
  const Dims& shape = states.shape();
  if (states.stored_dtype() != DType::uint8 || !states.casts().empty() || shape.empty() ||
      (states.data() == nullptr && states.size() > 0)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("states are uint8 with a last axis of bytes, not {} of shape {}",
                            name_of(states.dtype()), to_string(shape)));
  }
  return std::span(shape.begin(), shape.size() - 1);
}

void StateTag::check(const View& states, Index record_size) const {
  const std::size_t last = shape_of(states).size();
  const Index bytes = states.shape()[last];
  if (bytes >= size) {
    const View firsts = states.select(static_cast<Index>(last), 0);
    for_each_element(firsts,
                     Output(nullptr, DType::uint8, firsts.shape(), Dims(std::vector<Index>(last))),
                     [&](const char* state, char*) {
                       if ((read(state) & ~(absent | unplaced)) != bits_) refuse(read(state));
                     });
  }
  if (bytes == size + record_size) return;
  throw Error(ErrorCode::invalid_argument, fmt::format("a state of {} has {} bytes, not {}",
                                                       description_, size + record_size, bytes));
}

void StateTag::refuse(std::uint64_t found) const {
  const std::uint64_t code = found & 0xff;
  const std::uint64_t type = (found >> 8) & 0x3f;
  std::string what = "bytes that are no state";
  if (code != 0 && (code == custom_code || code <= operations().size()) && type < dtypes().size()) {
    what = fmt::format(
        "one that starts with {} of {}",
        code == custom_code ? "a reducer of your own" : name_of(static_cast<Op>(code - 1)),
        name_of(static_cast<DType>(type)));
  }
  if ((found & 0x3fff) == (bits_ & 0x3fff))
    what = "one with other reducers, options, operands or axes, or from another release";
  throw Error(ErrorCode::invalid_argument,
              fmt::format("expected a state of {}, but got {}", description_, what));
}

}  // namespace kernkeep::inline v1::engine
