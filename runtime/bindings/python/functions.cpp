// kernkeep.sum and its like, `reduce`, and the methods of Groups and Windows: one callable for each
// row of the engine's table. They use Python's C API, since one Python frame or one generic
// dispatch costs as much as reducing a few elements.

#include <Python.h>
#include <nanobind/stl/string.h>
#include <structmember.h>

#include <cstddef>
#include <new>

#include <fmt/core.h>

#include "arrays.hpp"
#include "conversions.hpp"
#include "last_call.hpp"
#include "module.hpp"
#include "parsed_call.hpp"

namespace kernkeep::inline v1::python {
namespace {

using P = Parameter;

struct Function {
  PyObject header;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
  const Signature* signature;
  LastCall* last;
};

Function& function_of(PyObject* self) { return *reinterpret_cast<Function*>(self); }

/// Takes out the keywords that only repeat another, or change nothing, in NumPy's signatures.
void drop_synonyms(Arguments& arguments) {
  if (const nb::handle correction = arguments[P::correction]) {
    if (arguments.has(P::ddof) && read_real(arguments[P::ddof], P::ddof) != 0) {
      throw Error(ErrorCode::invalid_argument,
                  "ddof and correction are the same thing; give only one");
    }
    arguments.set(P::ddof, correction);
  }
  for (const P parameter : {P::correction, P::overwrite_input}) {
    arguments.erase(parameter);
  }
}

bool is_plain_values(nb::handle values) {
  if (is_plain_array(values)) return dtype_of_array(values).has_value();
  if (!nb::isinstance(values, package().expression_type)) return false;
  bool plain = true;
  for (const auto item : nb::borrow<nb::dict>(values.attr("_operands"))) {
    plain &= is_plain_array(item.second);
  }
  return plain;
}

/// Whether the arrays are in memory and hold only numbers, none of them masked.
bool is_plain(const Arguments& arguments) {
  return is_plain_values(arguments[P::a]) && !arguments.has(P::mean) &&
         (!arguments.has(P::where) || is_plain_array(arguments[P::where])) &&
         (!arguments.has(P::weights) || is_plain_array(arguments[P::weights]));
}

nb::object reduce(const Function& function, const RawArguments& given) {
  const Signature& signature = *function.signature;
  Arguments arguments = signature.match(given);
  if (arguments.has(P::correction, P::overwrite_input)) drop_synonyms(arguments);
  if (is_plain(arguments)) {
    const ParsedCall parsed(signature.info(), arguments);
    const engine::Call call = parsed.call();
    nb::object result = parsed.run(call);
    function.last->remember(given, call);
    return result;
  }
  const nb::dict keywords = arguments.to_dict();
  if (signature.info()) keywords[name_of(P::op)] = signature.name();
  return package().reduce_any(**keywords);
}

PyObject* call(PyObject* self, PyObject* const* values, std::size_t count, PyObject* keywords) {
  try {
    const std::span<PyObject* const> names(keywords ? PySequence_Fast_ITEMS(keywords) : nullptr,
                                           keywords ? PyTuple_GET_SIZE(keywords) : 0);
    const RawArguments given{{values, PyVectorcall_NARGS(count) + names.size()}, names};
    const Function& function = function_of(self);
    if (nb::object result = function.last->repeat(given)) return result.release().ptr();
    return reduce(function, given).release().ptr();
  } catch (const Error& error) {
    set_exception(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(function_of(self).attributes);
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(function_of(self).attributes);
  delete function_of(self).signature;
  delete function_of(self).last;
  type->tp_free(self);
  Py_DECREF(type);
}

/// Pickles by name, as functions do.
PyObject* pickle(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* represent(PyObject* self) {
  const nb::object name = nb::steal(pickle(self, nullptr));
  return name ? PyUnicode_FromFormat("<function kernkeep.%S>", name.ptr()) : nullptr;
}

/// Like a built-in function it does not bind, but `inspect` and `help` see a routine.
PyObject* get_function(PyObject* self, PyObject* /*instance*/, PyObject* /*owner*/) {
  return Py_NewRef(self);
}

PyObject* get_method(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

nb::object make_type(const char* name, descrgetfunc get, unsigned flags) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, call), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(Function, attributes), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Function, weak_references), READONLY},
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
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
           Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Spec spec{.name = name, .basicsize = sizeof(Function), .flags = flags, .slots = slots};
  return own(PyType_FromSpec(&spec));
}

nb::object make_function(nb::handle type, const Signature& signature) {
  nb::object self = own(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  function_of(self.ptr()).call = call;
  function_of(self.ptr()).signature = new Signature(signature);
  function_of(self.ptr()).last = new LastCall;
  self.attr("__module__") = "kernkeep";
  self.attr("__name__") = signature.name();
  self.attr("__qualname__") = signature.qualified_name();
  self.attr("__text_signature__") = signature.text();
  self.attr("__doc__") = signature.docstring();
  return self;
}

}  // namespace

void bind_functions(nb::module_& module) {
  const nb::object function_type = make_type("kernkeep.function", get_function, 0);
  const nb::object method_type =
      make_type("kernkeep.method", get_method, Py_TPFLAGS_METHOD_DESCRIPTOR);
  nb::list names;
  const nb::dict of_groups;
  const nb::dict of_windows;
  const auto define = [&](const engine::OpInfo* info) {
    const Signature signature(info);
    const std::string name = signature.name();
    names.append(name);
    module.attr(name.c_str()) = make_function(function_type, signature);
    of_groups[name.c_str()] = make_function(method_type, Signature(info, P::groups));
    of_windows[name.c_str()] = make_function(method_type, Signature(info, P::windows));
  };
  define(nullptr);
  for (const engine::OpInfo& info : engine::operations()) define(&info);

  module.attr("__all__") = names;
  const auto define_class = [&](const char* name, const nb::dict& methods) {
    methods["__module__"] = module.attr("__name__");
    module.attr(name) = function_type.type()(name, nb::tuple(), methods);
  };
  define_class("GroupMethods", of_groups);
  define_class("WindowMethods", of_windows);
}

}  // namespace kernkeep::inline v1::python
