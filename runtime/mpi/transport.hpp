#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tree.hpp"

// All our calls of MPI. They allocate only where they say so, and throw Error only if MPI fails and
// its error handler returns.
namespace kernkeep::inline v1::mpi {

/// Collective. Throws Error, without communicating, unless `ranks` is a live intracommunicator.
MPI_Comm duplicate(MPI_Comm ranks);
/// Collective. The ranks with the same `colour`, in order, or null for a rank with none.
MPI_Comm split(MPI_Comm ranks, std::optional<int> colour);
/// Frees a communicator from either of those, if MPI is still running.
void release(MPI_Comm ranks) noexcept;

Tree tree_of(MPI_Comm ranks);
/// Allocates.
std::string host_name();

/// Collective. Replaces each value with the largest over all ranks.
void take_largest(MPI_Comm ranks, std::span<std::int64_t> values);
/// Collective. The sum of `value` over the lower ranks.
std::uint64_t sum_before(MPI_Comm ranks, std::uint64_t value);

/// Sends bytes of any length, or word that there will be none.
void send(MPI_Comm ranks, int to, std::optional<std::string_view> message);

enum class Receipt : std::uint8_t { received, withheld, no_memory };
/// Allocates `message`. If it cannot, the sender is told to keep the bytes, and neither waits.
Receipt receive(MPI_Comm ranks, int from, std::string& message);

}  // namespace kernkeep::inline v1::mpi
