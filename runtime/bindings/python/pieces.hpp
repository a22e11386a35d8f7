#pragma once

#include "kernkeep/reduce.hpp"
#include "module.hpp"

// Reductions in pieces, and across MPI ranks.
namespace kernkeep::inline v1::python {

void bind_mpi(nb::module_& module);

// Of a `_core.Piece`, which must outlive them.
const Reduction& reduction_of_piece(nb::handle piece);
const Input& input_of_piece(nb::handle piece);

}  // namespace kernkeep::inline v1::python
