#include "reduce/array/integers.hpp"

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

bool is_contiguous(const View& view) {
  auto stride = static_cast<__int128_t>(size_of(view.stored_dtype()));
  for (std::size_t axis = view.shape().size(); axis-- > 0; stride *= view.shape()[axis]) {
    if (view.strides()[axis] != stride) return false;
  }
  return true;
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

void check_length(std::string_view name, std::int64_t length, std::int64_t most) {
  if (length <= most) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} has {} entries: the limit is {}", name, length, most));
}

Integers::Integers(const View& view, std::string_view name, std::int64_t origin, Axes axes)
    : view_(view),
      name_(name),
      origin_(origin),
      size_(view.size()),
      contiguous_(is_contiguous(view)) {
  check_origin(origin);
  if (view.shape().empty() || (view.shape().size() > 1 && axes == Axes::one)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} must have one axis{}, not shape {}", name,
                            axes == Axes::one ? "" : " or more", to_string(view.shape())));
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

void Integers::read_stored(std::int64_t position, std::span<std::int64_t> values) const {
  const Dims& shape = view_.shape();
  const std::size_t last = shape.size() - 1;
  const std::int64_t row = contiguous_ ? size_ : shape[last];
  const std::int64_t stride = view_.strides()[last];
  const std::size_t size = size_of(view_.stored_dtype());
  while (!values.empty()) {
    const char* first = static_cast<const char*>(view_.data());
    std::int64_t rest = position;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      first += rest % shape[axis] * view_.strides()[axis];
    }
    const auto some = values.first(std::min(std::ssize(values), row - position % row));
    if (size == 1) read_words<std::uint8_t>(first, stride, some);
    if (size == 2) read_words<std::uint16_t>(first, stride, some);
    if (size == 4) read_words<std::uint32_t>(first, stride, some);
    if (size == 8) read_words<std::uint64_t>(first, stride, some);
    position += std::ssize(some);
    values = values.subspan(some.size());
  }
}

void Integers::read(std::int64_t position, std::span<std::int64_t> values) const {
  read_stored(position, values);
  const std::size_t size = size_of(view_.stored_dtype());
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
  throw Error(ErrorCode::invalid_argument, fmt::format("{} is {}, which is too large",
                                                       place_of(position + (huge - values.begin())),
                                                       static_cast<std::uint64_t>(*huge)));
}

void Integers::shift(std::span<std::int64_t> values) const {
  if (origin_ == 0) return;
  for (std::int64_t& value : values) value = std::max(value, INT64_MIN + origin_) - origin_;
}

void Integers::scan(std::int64_t first, std::int64_t end, const Take& take) const {
  std::array<std::int64_t, stretch> buffer;
  for (std::int64_t position = first; position < end; position += stretch) {
    const auto values = std::span(buffer).first(std::min(stretch, end - position));
    read(position, values);
    shift(values);
    take(position, values);
  }
}

void Integers::scan_once(const Take& take) const {
  const bool as_stored = contiguous_ && view_.stored_dtype() == DType::int64 &&
                         view_.casts().empty() && view_.byte_order() == std::endian::native &&
                         std::bit_cast<std::uintptr_t>(view_.data()) % alignof(std::int64_t) == 0;
  if (!as_stored || origin_ != 0) {
    scan(take);
    return;
  }
  const auto* const stored = static_cast<const std::int64_t*>(view_.data());
  for (std::int64_t position = 0; position < size_; position += stretch) {
    take(position, std::span(stored + position, std::min(stretch, size_ - position)));
  }
}

std::vector<std::int64_t> Integers::all() const {
  std::vector<std::int64_t> values(size());
  if (!values.empty()) read(0, values);
  shift(values);
  return values;
}

std::string Integers::place_of(std::int64_t position) const {
  std::string inner;
  for (std::size_t axis = view_.shape().size(); axis-- > 1; position /= view_.shape()[axis]) {
    inner = fmt::format(", {}{}", position % view_.shape()[axis] + origin_, inner);
  }
  return fmt::format("{}[{}{}]", name_, position + origin_, inner);
}

std::string Integers::describe(std::int64_t position, std::int64_t value) const {
  return fmt::format("{} is {}", place_of(position), value + origin_);
}

void Integers::refuse(std::int64_t position, std::int64_t value, std::string_view complaint) const {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}, {}", describe(position, value), complaint));
}

}  // namespace kernkeep::inline v1::engine
