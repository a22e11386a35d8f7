#pragma once

#include "kernkeep/reduce.hpp"
#include "module.hpp"

// What MPI needs of a `_core.Call`.
namespace kernkeep::inline v1::python {

Reduction reduction_of(nb::handle call);
/// Valid while the call lives.
const Input& input_of(nb::handle call);

}  // namespace kernkeep::inline v1::python
