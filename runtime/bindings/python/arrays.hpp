#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "kernkeep/reduce.hpp"

// All use of NumPy's C API. Every function needs the GIL, and a view is valid while its array
// lives.
namespace kernkeep::inline v1::python {

namespace nb = nanobind;

void import_numpy();

/// Whether it is an ndarray and no subclass, whose elements may not mean what they seem to.
bool is_plain_array(nb::handle value) noexcept;
/// Whether it is `numpy._NoValue`, which NumPy and its wrappers pass for a keyword left out.
bool is_no_value(nb::handle value) noexcept;

// These take plain arrays.

/// NumPy's letter for the kind of the elements, such as 'f'.
char kind_of(nb::handle array) noexcept;
Dims shape_of(nb::handle array);
bool is_writable(nb::handle array) noexcept;
/// The type of the elements, if kernels can read that.
std::optional<DType> dtype_of_array(nb::handle array) noexcept;
/// The elements as they lie. Throws TypeError unless kernels can read them.
View view_of(nb::handle array);
/// Whether that would be `view`, but for its address.
bool lies_like(nb::handle array, const View& view) noexcept;
/// The elements as they lie, if they have this type and shape and the machine's byte order.
std::optional<Output> output_of(nb::handle array, DType type, const Dims& shape);
void* data_of(nb::handle array) noexcept;
/// A copy of the elements, in C order.
std::vector<double> to_doubles(nb::handle array);

/// What `numpy.dtype` makes of `value`. Throws TypeError unless kernels can read that.
DType read_dtype(nb::handle value);

/// In C order, and not initialised.
nb::object new_array(DType type, const Dims& shape);
/// An ndarray that shares the elements of `array` and keeps them alive.
nb::object to_ndarray(const Array& array);
/// A NumPy scalar, such as `numpy.float32`.
nb::object to_scalar(DType type, const void* element);
nb::object to_dtype(DType type);
nb::tuple to_tuple(const Dims& dims);

/// What `write(address)` writes in C order: an array, or a scalar if it has no axes.
nb::object new_result(const ResultType& type, const auto& write) {
  if (type.shape.empty()) {
    std::max_align_t element;
    write(&element);
    return to_scalar(type.dtype, &element);
  }
  nb::object array = new_array(type.dtype, type.shape);
  write(data_of(array));
  return array;
}

}  // namespace kernkeep::inline v1::python
