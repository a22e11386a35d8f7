#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1 {

/// A shape, strides or a list of axes: up to 64 integers, as in NumPy, that never allocate.
class Dims {
 public:
  using value_type = std::int64_t;
  using const_iterator = const std::int64_t*;
  static constexpr std::size_t capacity = 64;

  /// An integer of any type, so that `{rows, columns}` never narrows.
  struct Integer {
    constexpr Integer(std::integral auto given) noexcept
        : value(static_cast<std::int64_t>(given)) {}
    constexpr explicit operator std::int64_t() const noexcept { return value; }
    std::int64_t value;
  };

  Dims() noexcept {}  // NOLINT(modernize-use-equals-default): `Dims{}` must not clear 512 bytes.
  Dims(std::initializer_list<Integer> values) { append(values); }
  template <std::ranges::input_range Range>
    requires std::integral<std::ranges::range_value_t<Range>>
  Dims(const Range& values) {
    append(values);
  }
  Dims(const Dims& other) noexcept { *this = other; }
  Dims& operator=(const Dims& other) noexcept {
    if (this != &other) std::copy_n(other.values_, size_ = other.size_, values_);
    return *this;
  }

  /// Throws Error past the capacity.
  void push_back(std::int64_t value) {
    if (size_ == capacity) throw Error(ErrorCode::invalid_argument, "more than 64 dimensions");
    values_[size_++] = value;
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::int64_t& operator[](std::size_t i) noexcept { return values_[i]; }
  std::int64_t operator[](std::size_t i) const noexcept { return values_[i]; }
  const std::int64_t* begin() const noexcept { return values_; }
  const std::int64_t* end() const noexcept { return values_ + size_; }

  bool operator==(const Dims& other) const noexcept { return std::ranges::equal(*this, other); }

 private:
  void append(const auto& values) {
    for (const auto value : values) push_back(static_cast<std::int64_t>(value));
  }

  std::size_t size_ = 0;
  std::int64_t values_[capacity];
};

}  // namespace kernkeep::inline v1
