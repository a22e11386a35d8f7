#pragma once

#include <mpi.h>

#include "mpi/ranks.hpp"

// The Transport over the MPI library that we link. It has all our calls of that library.
namespace kernkeep::inline v1::mpi {

/// Collective. Throws Error, without communicating, unless `ranks` is a live intracommunicator.
MPI_Comm duplicate(MPI_Comm ranks);
/// The communicator of a Fortran handle. Throws Error unless MPI is running.
MPI_Comm from_fortran(MPI_Fint handle);

Ranks ranks_of(MPI_Comm communicator) noexcept;

}  // namespace kernkeep::inline v1::mpi
