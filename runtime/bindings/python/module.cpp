#include "module.hpp"

#include <cstring>

#include "arrays.hpp"

namespace kernkeep::inline v1::python {
namespace {

Package connected;

nb::object exception_type(ErrorCode code) {
  const auto ours = [](const char* name) { return imported("kernkeep._errors", name); };
  switch (code) {
    case ErrorCode::invalid_argument:
      return nb::borrow(PyExc_ValueError);
    case ErrorCode::invalid_axis:
      return ours("AxisError");
    case ErrorCode::unsupported_type:
      return nb::borrow(PyExc_TypeError);
    case ErrorCode::io:
      return nb::borrow(PyExc_OSError);
    case ErrorCode::compile_failed:
      return ours("CompileError");
    case ErrorCode::not_cached:
      return ours("NotCachedError");
    default:
      return ours("Error");
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_exception(error);
  }
}

}  // namespace

const Package& package() noexcept { return connected; }

nb::object imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

void set_exception(const Error& error) noexcept {
  if (PyErr_Occurred()) return;  // What a signal handler raised, such as KeyboardInterrupt.
  try {
    // A message may quote paths and source text that are not UTF-8.
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(
        error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
    if (message.is_valid()) PyErr_SetObject(exception_type(error.code()).ptr(), message.ptr());
  } catch (nb::python_error& failure) {
    failure.restore();
  }
}

}  // namespace kernkeep::inline v1::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace kernkeep::python;
  nb::set_leak_warnings(false);  // A daemon thread may hold objects at exit; that is no news.
  import_numpy();
  nb::register_exception_translator(translate);
  module.attr("version") = KERNKEEP_VERSION;
  bind_runtime(module);
  bind_classes(module);
  bind_functions(module);
  bind_operations(module);
  bind_call(module);
  bind_store(module);
  bind_mpi(module);
  module.def("connect", [](nb::handle expression, nb::handle reduce_any) {
    connected = {expression.inc_ref(), reduce_any.inc_ref()};
  });
}
