// kernkeep.sum and its like are Shortcuts: callables that take the common call, a plain ndarray
// with at most `q`, `axis`, `keepdims`, `ddof`, `groups` and a float `dtype`, straight to the
// engine. Any other call goes to the Python function that they wrap, which defines the behaviour.
// This uses Python's C API, since one Python frame or one generic dispatch costs as much as
// reducing a few elements.

#include <Python.h>
#include <structmember.h>

#include <cstddef>
#include <new>
#include <string>

#include "arrays.hpp"
#include "gil.hpp"
#include "kernkeep/reduce.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

struct Shortcut {
  PyObject header;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* function;
  Op op;
};

Shortcut& shortcut_of(PyObject* self) { return *reinterpret_cast<Shortcut*>(self); }

/// Interned, as are the keywords that Python passes.
struct Names {
  PyObject* q = PyUnicode_InternFromString("q");
  PyObject* axis = PyUnicode_InternFromString("axis");
  PyObject* keepdims = PyUnicode_InternFromString("keepdims");
  PyObject* ddof = PyUnicode_InternFromString("ddof");
  PyObject* dtype = PyUnicode_InternFromString("dtype");
  PyObject* groups = PyUnicode_InternFromString("groups");
  PyObject* native = PyUnicode_InternFromString("_native");
};

const Names& names() {
  static const Names interned;
  return interned;
}

bool takes_q(Op op) {
  return op == Op::quantile || op == Op::percentile || op == Op::nanquantile ||
         op == Op::nanpercentile;
}

bool takes_ddof(Op op) {
  return op == Op::var || op == Op::std || op == Op::nanvar || op == Op::nanstd;
}

bool takes_dtype(Op op) {
  return op == Op::sum || op == Op::prod || op == Op::mean || op == Op::nansum ||
         op == Op::nanprod || op == Op::nanmean || takes_ddof(op);
}

// Each `read_` function returns false for a value that it leaves to the Python function.

bool read_integer(PyObject* value, std::int64_t& integer) {
  if (!PyLong_CheckExact(value)) return false;
  int overflow = 0;
  integer = PyLong_AsLongAndOverflow(value, &overflow);
  return overflow == 0;
}

bool read_axis(PyObject* value, Options& options) {
  if (value == Py_None) return true;
  Dims& axes = options.axes.emplace();
  const auto append = [&](PyObject* item) {
    std::int64_t axis = 0;
    if (!read_integer(item, axis)) return false;
    axes.push_back(axis);
    return true;
  };
  if (!PyTuple_CheckExact(value)) return append(value);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); ++i) {
    if (!append(PyTuple_GET_ITEM(value, i))) return false;
  }
  return true;
}

/// Only a float is the type of the result as well as that of the values.
bool read_dtype(PyObject* value, View& view) {
  if (value == Py_None) return true;
  const std::optional<DType> type = try_dtype(value);
  if (type != DType::float32 && type != DType::float64) return false;
  view = view.cast(*type);
  return true;
}

bool read_real(PyObject* value, double& real) {
  if (PyFloat_CheckExact(value)) {
    real = PyFloat_AS_DOUBLE(value);
    return true;
  }
  std::int64_t integer = 0;
  if (!read_integer(value, integer)) return false;
  real = static_cast<double>(integer);
  return true;
}

bool read_groups(PyObject* value, Options& options) {
  const nb::object native = nb::getattr(value, names().native, nb::none());
  if (!nb::isinstance<Groups>(native)) return false;
  options.groups = nb::cast<const Groups&>(native);
  return true;
}

bool read_keyword(Op op, const PyObject* name, PyObject* value, View& view, Options& options) {
  if (name == names().groups) return read_groups(value, options);
  if (name == names().ddof) return takes_ddof(op) && read_real(value, options.ddof);
  if (name == names().dtype) return takes_dtype(op) && read_dtype(value, view);
  if (name != names().keepdims) return false;
  options.keepdims = value == Py_True;
  return options.keepdims || value == Py_False;
}

/// Those after the array, which is `view`.
bool read_arguments(Op op, PyObject* const* arguments, Py_ssize_t positional, PyObject* keywords,
                    View& view, Options& options) {
  const Py_ssize_t axis_position = takes_q(op) ? 2 : 1;
  if (positional > axis_position + 1) return false;
  PyObject* q = takes_q(op) && positional > 1 ? arguments[1] : nullptr;
  PyObject* axis = positional > axis_position ? arguments[axis_position] : nullptr;

  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    const PyObject* const name = PyTuple_GET_ITEM(keywords, i);
    PyObject* const value = arguments[positional + i];
    if (name == names().axis && !axis) {
      axis = value;
    } else if (name == names().q && takes_q(op) && !q) {
      q = value;
    } else if (!read_keyword(op, name, value, view, options)) {
      return false;
    }
  }
  if (takes_q(op) && !(q && read_real(q, options.q.emplace<double>()))) return false;
  return axis == nullptr || read_axis(axis, options);
}

nb::object run(Op op, const View& view, const Options& options) {
  const Runtime& runtime = default_runtime();
  const Array result = [&] {
    const WithoutGil released;
    return reduce(op, view, options, runtime);
  }();
  return result.shape().empty() ? to_scalar(result.dtype(), result.data()) : to_ndarray(result);
}

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* keywords) {
  const Shortcut& shortcut = shortcut_of(self);
  try {
    const Py_ssize_t positional = PyVectorcall_NARGS(count);
    std::optional<View> view = positional > 0 ? try_view(arguments[0]) : std::nullopt;
    Options options;
    if (view && !view->shape().empty() &&
        read_arguments(shortcut.op, arguments, positional, keywords, *view, options)) {
      options.execution.threads = default_threads();
      return run(shortcut.op, *view, options).release().ptr();
    }
  } catch (const Error& error) {
    set_exception(error);
    return nullptr;
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
  return PyObject_Vectorcall(shortcut.function, arguments, count, keywords);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(shortcut_of(self).attributes);
  Py_VISIT(shortcut_of(self).function);
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(shortcut_of(self).attributes);
  Py_XDECREF(shortcut_of(self).function);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* represent(PyObject* self) {
  const std::string name(name_of(shortcut_of(self).op));
  return PyUnicode_FromFormat("<function kernkeep.%s>", name.c_str());
}

/// Like a built-in function it does not bind, but `inspect` and `help` see a routine.
PyObject* get(PyObject* self, PyObject* /*instance*/, PyObject* /*owner*/) {
  return Py_NewRef(self);
}

/// Pickles by name, as functions do.
PyObject* pickle(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

nb::object make_type() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, call), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY},
      {}};
  static PyGetSetDef properties[] = {{"__dict__", PyObject_GenericGetDict}, {}};
  static PyMethodDef methods[] = {{"__reduce__", pickle, METH_NOARGS}, {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                         {Py_tp_repr, reinterpret_cast<void*>(represent)},
                         {Py_tp_descr_get, reinterpret_cast<void*>(get)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec{.name = "kernkeep._core.Shortcut",
                   .basicsize = sizeof(Shortcut),
                   .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                            Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                   .slots = slots};
  PyObject* const type = PyType_FromSpec(&spec);
  if (!type) throw nb::python_error();
  return nb::steal(type);
}

}  // namespace

void bind_shortcut(nb::module_& module) {
  const nb::object type = make_type();
  module.attr("Shortcut") = type;
  module.def("shortcut", [type = nb::handle(type)](const char* name, nb::callable function) {
    const Op op = parse_op(name);
    PyObject* const self = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0);
    if (!self) throw nb::python_error();
    shortcut_of(self).call = call;
    shortcut_of(self).function = function.release().ptr();
    shortcut_of(self).op = op;
    return nb::steal(self);
  });
}

}  // namespace kernkeep::inline v1::python
