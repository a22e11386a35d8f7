#include "conversions.hpp"

#include <string_view>

#include <fmt/core.h>

#include "arrays.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

[[noreturn]] void refuse_type(const std::string& message) {
  throw Error(ErrorCode::unsupported_type, message);
}

std::string class_of(nb::handle value) { return nb::str(value.type().attr("__name__")).c_str(); }

bool holds_reals(nb::handle array) {
  return std::string_view("biuf").find(kind_of(array)) != std::string_view::npos;
}

nb::object as_integer(nb::handle value, Parameter parameter) {
  if (PyLong_CheckExact(value.ptr())) return nb::borrow(value);
  if (PyIndex_Check(value.ptr()) == 0) {
    refuse_type(fmt::format("{} must be an integer, not {}", name_of(parameter), class_of(value)));
  }
  return own(PyNumber_Index(value.ptr()));
}

std::optional<std::int64_t> to_int64(nb::handle integer) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  return overflow == 0 ? std::optional(number) : std::nullopt;
}

Reducer::Scalar number_of_integer(nb::handle integer) {
  if (const std::optional<std::int64_t> number = to_int64(integer)) return *number;
  const std::uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
  if (!PyErr_Occurred()) return large;
  PyErr_Clear();
  return PyFloat_AS_DOUBLE(own(PyNumber_Float(integer.ptr())).ptr());
}

bool lists_axes(nb::handle value) {
  PyObject* const object = value.ptr();
  if (PyLong_Check(object)) return false;
  return PyTuple_Check(object) || PyList_Check(object) || PyRange_Check(object) ||
         nb::getattr(value, "ndim", nb::none()).equal(nb::int_(1));
}

nb::object as_axis(nb::handle value) {
  if (PyLong_CheckExact(value.ptr())) return nb::borrow(value);
  if (PyBool_Check(value.ptr()) || value.type().is(to_dtype(DType::boolean).attr("type"))) {
    refuse_type("an axis must be an integer, not a bool");
  }
  return as_integer(value, Parameter::axis);
}

std::int64_t from_first(nb::handle axis, std::int64_t rank) {
  const std::optional<std::int64_t> number = to_int64(axis);
  if (number && *number >= -rank && *number < rank) return *number < 0 ? *number + rank : *number;
  const nb::object error = imported("kernkeep._errors", "AxisError")(axis, rank);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

/// The package's Groups, Reducer and Runtime each keep their C++ object as `_native`.
template <class Native>
std::optional<Native> native_of(nb::handle value) {
  static PyObject* const attribute = PyUnicode_InternFromString("_native");
  const nb::object native = nb::getattr(value, attribute, nb::none());
  const Native* found = nullptr;
  if (!nb::try_cast(native, found, false) || !found) return std::nullopt;
  return *found;
}

}  // namespace

nb::object as_array(nb::handle value, Parameter parameter) {
  if (is_plain_array(value)) return nb::borrow(value);
  return imported("kernkeep._inputs.arrays", "as_array")(value, name_of(parameter));
}

nb::object as_operand(nb::handle value, Parameter parameter) {
  if (is_plain_array(value)) return nb::borrow(value);
  return imported("kernkeep._inputs.arrays", "as_operand")(value, name_of(parameter));
}

nb::object as_mask(nb::handle where) {
  if (is_plain_array(where) && kind_of(where) == 'b') return nb::borrow(where);
  return imported("kernkeep._inputs.arrays", "as_mask")(where);
}

nb::object as_output(nb::handle out) {
  if (is_plain_array(out) && is_writable(out)) return nb::borrow(out);
  return imported("kernkeep._inputs.arrays", "as_output")(out);
}

nb::object as_reals(nb::handle value, Parameter parameter) {
  nb::object array = as_array(value, parameter);
  if (holds_reals(array)) return array;
  refuse_type(fmt::format("{} takes real numbers of up to 64 bits, not {}", name_of(parameter),
                          nb::repr(value).c_str()));
}

Reducer::Scalar read_number(nb::handle value, Parameter parameter) {
  if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (PyLong_Check(value.ptr())) return number_of_integer(value);
  const nb::object array = as_array(value, parameter);
  if (!shape_of(array).empty() || !holds_reals(array)) {
    refuse_type(fmt::format("{} must be one real number of up to 64 bits, not {}",
                            name_of(parameter), nb::repr(value).c_str()));
  }
  if (kind_of(array) == 'f') return to_doubles(array).front();
  return number_of_integer(own(PyNumber_Long(array.ptr())));
}

double read_real(nb::handle value, Parameter parameter) {
  const Reducer::Scalar number = read_number(value, parameter);
  if (const auto* integer = std::get_if<std::int64_t>(&number))
    return static_cast<double>(*integer);
  if (const auto* large = std::get_if<std::uint64_t>(&number)) return static_cast<double>(*large);
  return std::get<double>(number);
}

std::int64_t read_count(nb::handle value, Parameter parameter, std::int64_t most) {
  const nb::object integer = as_integer(value, parameter);
  const std::optional<std::int64_t> count = to_int64(integer);
  if (count && *count >= 0 && *count <= most) return *count;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} must be from 0 to {}, not {}", name_of(parameter), most,
                          nb::repr(integer).c_str()));
}

bool read_truth(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

void read_axes(nb::handle value, std::size_t rank, std::optional<Dims>& axes) {
  const auto count = static_cast<std::int64_t>(rank);
  if (lists_axes(value)) {
    Dims& list = axes.emplace();
    for (const nb::handle item : value) list.push_back(from_first(as_axis(item), count));
    return;
  }
  const nb::object axis = as_axis(value);
  // NumPy's ufuncs allow these for a scalar.
  if (rank == 0 && (to_int64(axis) == 0 || to_int64(axis) == -1)) return;
  axes.emplace().push_back(from_first(axis, count));
}

Reducer read_reducer(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) return parse_op(text_of(value));
  if (std::optional<Reducer> reducer = native_of<Reducer>(value)) return *std::move(reducer);
  refuse_type(fmt::format("an operation is a name, such as 'mean', or a Reducer, not {}",
                          nb::repr(value).c_str()));
}

Groups read_groups(nb::handle value) {
  if (std::optional<Groups> groups = native_of<Groups>(value)) return *std::move(groups);
  refuse_type(fmt::format("groups must be a kernkeep.Groups, not {}", class_of(value)));
}

Windows read_windows(nb::handle value) {
  if (const std::optional<Windows> windows = native_of<Windows>(value)) return *windows;
  refuse_type(fmt::format("windows must be a kernkeep.Windows, not {}", class_of(value)));
}

Runtime read_runtime(nb::handle value) {
  if (std::optional<Runtime> runtime = native_of<Runtime>(value)) return *std::move(runtime);
  refuse_type(fmt::format("runtime must be a kernkeep.Runtime, not {}", class_of(value)));
}

}  // namespace kernkeep::inline v1::python
