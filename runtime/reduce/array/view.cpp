#include "kernkeep/view.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/array/geometry.hpp"
#include "reduce/array/refuse.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::refuse;

using engine::to_string;

constexpr std::size_t max_casts = 64;

void check_strides(const Dims& shape, const Dims& strides) {
  if (strides.size() != shape.size()) {
    refuse(fmt::format("strides {} do not match shape {}", to_string(strides), to_string(shape)));
  }
  __int128_t reach = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const __int128_t stride = strides[i];
    if (shape[i] > 1) reach += (shape[i] - 1) * (stride < 0 ? -stride : stride);
    if (reach > INT64_MAX) {
      refuse(fmt::format("strides {} and shape {} span more than 2^63 bytes", to_string(strides),
                         to_string(shape)));
    }
  }
}

/// Also for the null pointer of a view that only describes a layout.
const void* advance(const void* data, std::int64_t bytes) {
  if (!data) return nullptr;
  return static_cast<const char*>(data) + bytes;
}

/// Whether a cast from `from` to `to` gives the same as one by way of `middle`.
bool can_skip(DType from, DType middle, DType to) {
  // Integers saturate when they come from a float, and otherwise wrap.
  const bool would_wrap = engine::is_float(middle) != engine::is_float(from) &&
                          engine::is_integer(to) && !engine::holds(to, from);
  return engine::holds(middle, from) && !would_wrap;
}

}  // namespace

View::View(const void* data, DType type, const Dims& shape, std::endian order)
    : View(data, type, shape, engine::c_strides(shape, engine::checked(type)), order) {}

View::View(const void* data, DType type, const Dims& shape, const Dims& strides, std::endian order)
    : data_(data),
      stored_(engine::checked(type)),
      order_(size_of(type) == 1 ? std::endian::native : order),
      shape_(shape),
      strides_(strides) {
  engine::element_count(shape);
  check_strides(shape, strides);
}

std::int64_t View::size() const noexcept {
  std::int64_t product = 1;
  for (const std::int64_t length : shape_) product *= length;
  return product;
}

View View::slice(std::int64_t axis, const Slice& range) const {
  const std::size_t i = engine::resolve_axis(axis, shape_.size());
  if (range.step == 0) refuse("a slice's step cannot be zero");
  const std::int64_t length = shape_[i];
  const bool forward = range.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = length + low;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    if (!given) return otherwise;
    return std::clamp(*given < 0 ? *given + length : *given, low, high);
  };
  const std::int64_t start = bound(range.start, forward ? low : high);
  const std::int64_t stop = bound(range.stop, forward ? high : low);
  const bool empty = forward ? stop <= start : stop >= start;

  View view = *this;
  view.shape_[i] = empty ? 0 : (stop - start - (forward ? 1 : -1)) / range.step + 1;
  if (view.shape_[i] > 1) view.strides_[i] *= range.step;
  if (!empty) view.data_ = advance(data_, start * strides_[i]);
  return view;
}

View View::select(std::int64_t axis, std::int64_t index) const {
  const std::size_t dropped = engine::resolve_axis(axis, shape_.size());
  const std::int64_t length = shape_[dropped];
  if (index < -length || index >= length) {
    refuse(fmt::format("index {} is out of bounds for axis {} of length {}", index, axis, length));
  }
  View view = *this;
  view.data_ = advance(data_, (index < 0 ? index + length : index) * strides_[dropped]);
  view.shape_ = view.strides_ = {};
  for (std::size_t i = 0; i < shape_.size(); ++i) {
    if (i == dropped) continue;
    view.shape_.push_back(shape_[i]);
    view.strides_.push_back(strides_[i]);
  }
  return view;
}

View View::transpose(const Dims& axes) const {
  engine::resolve_axes(axes, shape_.size());
  if (axes.size() != shape_.size()) {
    refuse(fmt::format("axes {} do not name each axis of shape {}", to_string(axes),
                       to_string(shape_)));
  }
  View view = *this;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t from = engine::resolve_axis(axes[i], axes.size());
    view.shape_[i] = shape_[from];
    view.strides_[i] = strides_[from];
  }
  return view;
}

View View::transpose() const {
  Dims axes;
  for (auto i = static_cast<std::int64_t>(shape_.size()); i-- > 0;) axes.push_back(i);
  return transpose(axes);
}

View View::broadcast_to(const Dims& shape) const {
  engine::element_count(shape);
  View view = *this;
  view.shape_ = view.strides_ = shape;
  bool fits = shape.size() >= shape_.size();
  for (std::size_t i = shape.size(), own = shape_.size(); fits && i-- > 0;) {
    const std::int64_t length = own > 0 ? shape_[--own] : 1;
    fits = length == 1 || length == shape[i];
    view.strides_[i] = length == 1 ? 0 : strides_[own];
  }
  if (!fits) {
    refuse(fmt::format("shape {} does not broadcast to {}", to_string(shape_), to_string(shape)));
  }
  return view;
}

View View::cast(DType type) const {
  engine::checked(type);
  View view = *this;
  while (!view.casts_.empty() && view.dtype() != type) {
    const DType before = view.casts_.size() > 1 ? view.casts_.end()[-2] : stored_;
    if (!can_skip(before, view.dtype(), type)) break;
    view.casts_.pop_back();
  }
  if (view.dtype() == type) return view;
  if (view.casts_.size() == max_casts) refuse(fmt::format("more than {} casts", max_casts));
  view.casts_.push_back(type);
  return view;
}

}  // namespace kernkeep::inline v1
