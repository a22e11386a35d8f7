#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "kernkeep/reduce.hpp"
#include "signature.hpp"

// From one Python argument to one C++ value. Each function throws for a value of the wrong kind,
// and names the parameter.
namespace kernkeep::inline v1::python {

/// A plain ndarray, which shares the memory of `value` if it can.
nb::object as_array(nb::handle value, Parameter parameter);
/// The same, but a Dask array stays as it is.
nb::object as_operand(nb::handle value, Parameter parameter);
/// An operand of bool.
nb::object as_mask(nb::handle where);
/// A plain, writable ndarray that shares the memory of `out`.
nb::object as_output(nb::handle out);
/// A plain ndarray of bool, integers or floats.
nb::object as_reals(nb::handle value, Parameter parameter);

/// A float, or an integer that keeps all 64 bits.
Reducer::Scalar read_number(nb::handle value, Parameter parameter);
double read_real(nb::handle value, Parameter parameter);
/// An integer from 0 to `most`.
std::int64_t read_count(nb::handle value, Parameter parameter, std::int64_t most);
bool read_truth(nb::handle value);
/// Sets `axes` to axes of an array of `rank`, counted from the first.
void read_axes(nb::handle value, std::size_t rank, std::optional<Dims>& axes);

/// An operation's name, or a kernkeep.Reducer.
Reducer read_reducer(nb::handle value);
Groups read_groups(nb::handle value);
Windows read_windows(nb::handle value);
Runtime read_runtime(nb::handle value);

}  // namespace kernkeep::inline v1::python
