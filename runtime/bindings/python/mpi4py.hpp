#pragma once

#include "gil.hpp"
#include "module.hpp"
#include "mpi/ranks.hpp"

namespace kernkeep::inline v1::python {

/// The ranks of a communicator of mpi4py, so that we link no MPI. They take over the reference, and
/// `release` frees both it and the communicator. Their methods take the GIL, and throw what mpi4py
/// raises.
mpi::Ranks adopt_communicator(nb::object communicator) noexcept;

}  // namespace kernkeep::inline v1::python
