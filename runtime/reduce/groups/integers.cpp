#include "reduce/groups/integers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "reduce/array/geometry.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::engine {
namespace {

template <class Word>
void read_words(const char* first, std::int64_t stride, std::span<std::int64_t> values) {
  if (sizeof(Word) == sizeof values[0] && stride == sizeof(Word)) {
    std::memcpy(values.data(), first, values.size_bytes());
    return;
  }
  for (std::int64_t& value : values) {
    Word word = 0;
    std::memcpy(&word, first, sizeof word);
    value = static_cast<std::int64_t>(word);
    if (&value != &values.back()) first += stride;
  }
}

/// Keeps the bits that `type` has, and extends them by its sign.
void wrap_to(DType type, std::span<std::int64_t> values) {
  const std::size_t unused = 64 - 8 * size_of(type);
  if (unused == 0) return;
  for (std::int64_t& value : values) {
    const std::uint64_t top = static_cast<std::uint64_t>(value) << unused;
    value = is_signed(type) ? static_cast<std::int64_t>(top) >> unused
                            : static_cast<std::int64_t>(top >> unused);
  }
}

}  // namespace

void check_origin(std::int64_t origin) {
  if (origin == 0 || origin == 1) return;
  throw Error(ErrorCode::invalid_argument, fmt::format("origin is {}; expected 0 or 1", origin));
}

Integers::Integers(const View& view, std::string_view name, std::int64_t origin)
    : view_(view), name_(name), origin_(origin) {
  check_origin(origin);
  if (view.shape().size() != 1) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} must have one axis, not shape {}", name, to_string(view.shape())));
  }
  const auto require_integer = [&](DType type) {
    if (is_integer(type)) return;
    throw Error(ErrorCode::unsupported_type,
                fmt::format("{} must be integers, not {}", name, name_of(type)));
  };
  require_integer(view.stored_dtype());
  std::ranges::for_each(view.casts(), require_integer);
  if (!view.data() && size() > 0) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} is a null pointer", name));
  }
}

void Integers::read(std::int64_t position, std::span<std::int64_t> values) const {
  const std::int64_t stride = view_.strides()[0];
  const char* const first = static_cast<const char*>(view_.data()) + position * stride;
  const std::size_t size = size_of(view_.stored_dtype());
  if (size == 1) read_words<std::uint8_t>(first, stride, values);
  if (size == 2) read_words<std::uint16_t>(first, stride, values);
  if (size == 4) read_words<std::uint32_t>(first, stride, values);
  if (size == 8) read_words<std::uint64_t>(first, stride, values);
  if (view_.byte_order() != std::endian::native) {
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>(__builtin_bswap64(value) >> (64 - 8 * size));
    }
  }
  wrap_to(view_.stored_dtype(), values);
  for (const DType type : view_.casts()) wrap_to(type, values);

  if (view_.dtype() != DType::uint64) return;
  const auto huge = std::ranges::find_if(values, [](std::int64_t value) { return value < 0; });
  if (huge == values.end()) return;
  throw Error(ErrorCode::invalid_argument, fmt::format("{}[{}] is {}, which is too large", name_,
                                                       origin_ + position + (huge - values.begin()),
                                                       static_cast<std::uint64_t>(*huge)));
}

void Integers::shift(std::span<std::int64_t> values) const {
  if (origin_ == 0) return;
  for (std::int64_t& value : values) value = std::max(value, INT64_MIN + origin_) - origin_;
}

void Integers::scan(std::int64_t first, std::int64_t end, const Take& take) const {
  std::array<std::int64_t, 1024> buffer;
  for (std::int64_t position = first; position < end; position += buffer.size()) {
    const auto values = std::span(buffer).first(std::min(std::ssize(buffer), end - position));
    read(position, values);
    shift(values);
    take(position, values);
  }
}

std::vector<std::int64_t> Integers::all() const {
  std::vector<std::int64_t> values(size());
  if (!values.empty()) read(0, values);
  shift(values);
  return values;
}

std::string Integers::describe(std::int64_t position, std::int64_t value) const {
  return fmt::format("{}[{}] is {}", name_, position + origin_, value + origin_);
}

void Integers::refuse(std::int64_t position, std::int64_t value, std::string_view complaint) const {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}, {}", describe(position, value), complaint));
}

}  // namespace kernkeep::inline v1::engine
