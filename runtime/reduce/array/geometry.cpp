#include "reduce/array/geometry.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace kernkeep::inline v1::engine {
namespace {

[[noreturn]] void too_large(const Dims& shape) {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("shape {} is too large: the limit is 2^63 - 1", to_string(shape)));
}

struct ByteRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

ByteRange bytes_of(const View& view) {
  const auto first = reinterpret_cast<std::uintptr_t>(view.data());
  ByteRange range{first, first + size_of(view.stored_dtype())};
  for (std::size_t i = 0; i < view.shape().size(); ++i) {
    if (view.shape()[i] == 0) return {0, 0};
    const std::int64_t reach = (view.shape()[i] - 1) * view.strides()[i];
    (reach < 0 ? range.begin : range.end) += static_cast<std::uintptr_t>(reach);
  }
  return range;
}

}  // namespace

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  throw Error(ErrorCode::invalid_axis,
              fmt::format("axis {} is out of bounds for an array of dimension {}", axis, rank));
}

AxisSet resolve_axes(const Dims& axes, std::size_t rank) {
  AxisSet set = 0;
  for (const std::int64_t given : axes) {
    const std::size_t axis = resolve_axis(given, rank);
    if (contains(set, axis)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("axis {} is repeated in {}", axis, to_string(axes)));
    }
    set |= AxisSet{1} << axis;
  }
  return set;
}

std::int64_t element_count(const Dims& shape) {
  // An empty array is held to the limit too, so that any of its axes can be multiplied together.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length < 0) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("shape {} has a negative length", to_string(shape)));
    }
    empty |= length == 0;
    if (length != 0 && __builtin_mul_overflow(product, length, &product)) too_large(shape);
  }
  return empty ? 0 : product;
}

Dims c_strides(const Dims& shape, DType type) {
  Dims strides = shape;
  auto stride = static_cast<std::int64_t>(size_of(type));
  for (std::size_t i = shape.size(); i-- > 0;) {
    strides[i] = stride;
    if (shape[i] > 0 && __builtin_mul_overflow(stride, shape[i], &stride)) too_large(shape);
  }
  return strides;
}

Dims broadcast_together(const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims shape = a.size() < b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& length = shape[shape.size() - shorter.size() + i];
    if (length == 1) length = shorter[i];
    if (shorter[i] != 1 && shorter[i] != length) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("shapes {} and {} do not broadcast together", to_string(a), to_string(b)));
    }
  }
  return shape;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const std::int64_t value : dims) text += (text.empty() ? "" : ", ") + std::to_string(value);
  return "(" + text + (dims.size() == 1 ? ",)" : ")");
}

bool may_overlap(const View& a, const View& b) {
  const ByteRange first = bytes_of(a);
  const ByteRange second = bytes_of(b);
  return first.begin < second.end && second.begin < first.end;
}

void copy_elements(const View& from, const Output& to) {
  const std::size_t size = size_of(from.stored_dtype());
  for_each_element(from, to,
                   [&](const char* source, char* target) { std::memcpy(target, source, size); });
}

}  // namespace kernkeep::inline v1::engine
