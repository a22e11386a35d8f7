#pragma once

#include <cstdint>
#include <string>

#include "kernkeep/view.hpp"

// Arithmetic on shapes, axes and strides. What cannot be right throws Error.
namespace kernkeep::inline v1::engine {

/// A set of axes: bit `i` stands for axis `i`.
using AxisSet = std::uint64_t;

constexpr bool contains(AxisSet axes, std::size_t axis) { return ((axes >> axis) & 1) != 0; }

/// `axis` counted from the first of `rank` axes.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);
AxisSet resolve_axes(const Dims& axes, std::size_t rank);

/// For estimates, which may stop at the largest number. Neither factor is negative.
inline std::int64_t saturated_product(std::int64_t a, std::int64_t b) noexcept {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

std::int64_t element_count(const Dims& shape);
Dims c_strides(const Dims& shape, DType type);
Dims broadcast_together(const Dims& a, const Dims& b);

/// As Python prints a tuple.
std::string to_string(const Dims& dims);

/// Whether the two may share a byte, going by their lowest and highest addresses.
bool may_overlap(const View& a, const View& b);

/// Calls `visit(source, target)` with the addresses of each element of two views of one shape.
void for_each_element(const View& from, const Output& to, const auto& visit) {
  const auto from_axis = [&](const auto& self, std::size_t axis, const char* source,
                             char* target) -> void {
    if (axis == from.shape().size()) return visit(source, target);
    for (std::int64_t i = 0; i < from.shape()[axis]; ++i) {
      self(self, axis + 1, source + i * from.strides()[axis],
           target + i * to.view().strides()[axis]);
    }
  };
  if (from.size() == 0) return;
  from_axis(from_axis, 0, static_cast<const char*>(from.data()), static_cast<char*>(to.data()));
}

/// Copies the stored bytes between views of one shape and type.
void copy_elements(const View& from, const Output& to);

}  // namespace kernkeep::inline v1::engine
