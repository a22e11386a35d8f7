#pragma once

#include "gil.hpp"
#include "module.hpp"
#include "mpi/ranks.hpp"

namespace kernkeep::inline v1::python {

/// Holds the GIL during its lifetime.
class WithGil {
 public:
  WithGil() noexcept {
    take_gil([this] { state_ = PyGILState_Ensure(); });
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

/// The ranks of a communicator of mpi4py, so that we link no MPI. They take over the reference, and
/// `release` frees both it and the communicator. Their methods take the GIL, and throw what mpi4py
/// raises.
mpi::Ranks adopt_communicator(nb::object communicator) noexcept;

}  // namespace kernkeep::inline v1::python
