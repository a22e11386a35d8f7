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

std::int64_t element_count(const Dims& shape);
Dims c_strides(const Dims& shape, DType type);
Dims broadcast_together(const Dims& a, const Dims& b);

/// As Python prints a tuple.
std::string to_string(const Dims& dims);

/// Whether the two may share a byte, going by their lowest and highest addresses.
bool may_overlap(const View& a, const View& b);

/// Copies the stored bytes between views of one shape and type.
void copy_elements(const View& from, const Output& to);

}  // namespace kernkeep::inline v1::engine
