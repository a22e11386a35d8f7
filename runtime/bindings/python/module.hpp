#pragma once

#include <nanobind/nanobind.h>

#include "kernkeep/error.hpp"
#include "kernkeep/runtime.hpp"

// The parts of kernkeep._core, which kernkeep/_core.pyi describes. All of them need the GIL.
namespace kernkeep::inline v1::python {

namespace nb = nanobind;

void bind_runtime(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_shortcut(nb::module_& module);

/// Made from the environment on first use. Unlike `Runtime::global()`, Ctrl-C ends its waits.
const Runtime& default_runtime();
/// What `set_num_threads` chose, or 0.
int default_threads() noexcept;

/// Sets the Python exception that stands for `error`.
void set_exception(const Error& error) noexcept;

}  // namespace kernkeep::inline v1::python
