#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "kernkeep/dims.hpp"
#include "kernkeep/dtype.hpp"
#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// Python's `start:stop:step`. Negative bounds count from the end; bounds past an end are clipped.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// An N-d array in memory that someone else owns. A view is an immutable value, so threads may
/// share it; each method returns a new view of the same bytes. Bad arguments throw Error.
/// Negative axes count from the last.
class KERNKEEP_API View {
 public:
  /// Elements in C order.
  View(const void* data, DType type, const Dims& shape, std::endian order = std::endian::native);
  /// Any byte strides: negative, zero or unaligned. `data` is the element at index (0, 0, ...).
  View(const void* data, DType type, const Dims& shape, const Dims& strides,
       std::endian order = std::endian::native);

  template <Element T>
  View(const T* data, const Dims& shape) : View(data, dtype_of<T>(), shape) {}
  /// A vector, span or array, as one axis.
  template <std::ranges::contiguous_range Range>
    requires Element<std::ranges::range_value_t<Range>>
  View(const Range& values)
      : View(std::ranges::data(values), {static_cast<std::int64_t>(std::ranges::size(values))}) {}

  View slice(std::int64_t axis, const Slice& range) const;
  /// One index of `axis`, which is dropped.
  View select(std::int64_t axis, std::int64_t index) const;
  /// Axis `i` of the result is axis `axes[i]` of this view. With no argument, the axes reversed.
  View transpose(const Dims& axes) const;
  View transpose() const;
  /// By NumPy's broadcasting rules.
  View broadcast_to(const Dims& shape) const;
  /// The values as `type`, converted as a kernel reads them. Float to integer truncates and
  /// saturates, and NaN becomes 0; integer to integer wraps.
  View cast(DType type) const;

  /// The type of the values, after any casts.
  DType dtype() const noexcept { return casts_.empty() ? stored_ : casts_.back(); }
  const Dims& shape() const noexcept { return shape_; }
  const Dims& strides() const noexcept { return strides_; }
  std::int64_t size() const noexcept;

  const void* data() const noexcept { return data_; }
  DType stored_dtype() const noexcept { return stored_; }
  std::endian byte_order() const noexcept { return order_; }
  /// The conversions from the stored type, in order, less those that change nothing.
  std::span<const DType> casts() const noexcept { return casts_; }

 private:
  const void* data_;
  DType stored_;
  std::endian order_;
  std::vector<DType> casts_;
  Dims shape_;
  Dims strides_;
};

/// Memory that a reduction may write its result to, in the machine's byte order.
class KERNKEEP_API Output {
 public:
  Output(void* data, DType type, const Dims& shape) : view_(data, type, shape) {}
  Output(void* data, DType type, const Dims& shape, const Dims& strides)
      : view_(data, type, shape, strides) {}
  template <Element T>
  Output(T* data, const Dims& shape) : Output(data, dtype_of<T>(), shape) {}

  void* data() const noexcept { return const_cast<void*>(view_.data()); }
  const View& view() const noexcept { return view_; }

 private:
  View view_;
};

}  // namespace kernkeep::inline v1
