#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "kernkeep/array.hpp"

// All use of NumPy's C API. Every function needs the GIL, and a view is valid while its array
// lives.
namespace kernkeep::inline v1::python {

namespace nb = nanobind;

void import_numpy();

/// The elements of an ndarray as they lie. Nothing for other objects, for subclasses, whose
/// elements may not mean what they seem to, and for types that kernels cannot read.
std::optional<View> try_view(nb::handle array);
/// The same, or else throws TypeError.
View view_of(nb::handle array);
/// Throws unless `array` is writable and in the machine's byte order.
Output output_of(nb::handle array);

/// What `numpy.dtype` makes of `value`, if kernels can read that.
std::optional<DType> try_dtype(nb::handle value);

nb::object new_array(DType type, const Dims& shape);
/// An ndarray that shares the elements of `array` and keeps them alive.
nb::object to_ndarray(const Array& array);
/// A NumPy scalar, such as `numpy.float32`.
nb::object to_scalar(DType type, void* element);
nb::object to_dtype(DType type);

}  // namespace kernkeep::inline v1::python
