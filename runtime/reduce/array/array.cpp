#include "kernkeep/array.hpp"

#include <fmt/core.h>

#include "reduce/array/geometry.hpp"
#include "reduce/array/memory.hpp"

namespace kernkeep::inline v1 {
namespace {

std::shared_ptr<void> allocate_for(const View& layout) {
  struct Small {
    alignas(std::max_align_t) std::array<char, 64> bytes;
  };
  const std::size_t size = static_cast<std::size_t>(layout.size()) * size_of(layout.dtype());
  if (size <= sizeof(Small)) return std::make_shared<Small>();  // One allocation, not two.
  return {engine::allocate_bytes(size), engine::Free{}};
}

}  // namespace

Array::Array(DType type, const Dims& shape)
    : memory_(allocate_for(View(nullptr, type, shape))), output_(memory_.get(), type, shape) {}

Array Array::with_missing(Array mask) const {
  Array marked = *this;
  marked.missing_ = std::make_shared<const Array>(std::move(mask));
  return marked;
}

void Array::require(DType type, std::int64_t elements) const {
  if (type != dtype()) {
    throw Error(ErrorCode::unsupported_type,
                fmt::format("the array holds {}, not {}", name_of(dtype()), name_of(type)));
  }
  if (elements != size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("an array of shape {} is not one element", engine::to_string(shape())));
  }
}

}  // namespace kernkeep::inline v1
