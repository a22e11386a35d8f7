#pragma once

#include <nanobind/nanobind.h>

#include "kernkeep/reduce.hpp"

// The parts of kernkeep._core, which kernkeep/_core.pyi describes. All of them need the GIL.
namespace kernkeep::inline v1::python {

namespace nb = nanobind;

using Words = std::vector<std::string>;
using Addresses = std::vector<std::uintptr_t>;

void bind_runtime(nb::module_& module);
void bind_classes(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_store(nb::module_& module);
void bind_call(nb::module_& module);
void bind_mpi(nb::module_& module);

/// What the package builds on this module, and hands to it through `connect`.
struct Package {
  nb::handle expression_type;
  nb::handle reduce_any;  ///< Takes every call but those on plain numbers in memory.
};
const Package& package() noexcept;

/// A name from one of the package's modules that do not import this one.
nb::object imported(const char* module, const char* name);

/// Takes over a new reference. For null, throws the Python exception that is set.
inline nb::object own(void* reference) {
  if (!reference) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(reference));
}

/// The UTF-8 of a str, which owns it.
std::string_view text_of(nb::handle text);

/// Of a `_core.Call`. The input is valid while that lives.
Reduction reduction_of(nb::handle call);
const Input& input_of(nb::handle call);

/// `arrays` maps names to plain ndarrays, and must outlive the result.
Input parse_expression(const nb::str& formula, const nb::dict& arrays);

/// Made from the environment on first use. Unlike `Runtime::global()`, Ctrl-C ends its waits.
const Runtime& default_runtime();
/// Those of the named entries, in their order.
Addresses addresses_in(const Kernel& kernel, const Words& entries);
/// What `set_num_threads` chose, or 0.
int default_threads() noexcept;

/// Sets the Python exception that stands for `error`.
void set_exception(const Error& error) noexcept;

}  // namespace kernkeep::inline v1::python
