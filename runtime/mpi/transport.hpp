#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "tree.hpp"

namespace kernkeep::inline v1::mpi {

/// All that the protocol needs of MPI: from the library that we link, or in Python from mpi4py.
/// Only `host_name` allocates. A method throws only if MPI fails and its error handler returns.
class Transport {
 public:
  /// A communicator.
  using Handle = std::uintptr_t;
  enum class Wait : std::uint8_t { gently, busily };

  virtual Tree tree_of(Handle ranks) const = 0;
  virtual std::string host_name() const = 0;
  /// Collective. The ranks with the same `colour`, in order, or nothing for a rank with none.
  virtual std::optional<Handle> split(Handle ranks, std::optional<int> colour) const = 0;
  /// Frees a communicator of ours, if MPI is still running.
  virtual void release(Handle ranks) const noexcept = 0;
  /// Collective. Replaces each value with the largest over all ranks, and waits gently.
  virtual void take_largest(Handle ranks, std::span<std::int64_t> values) const = 0;
  virtual void send(Handle ranks, int to, const void* bytes, int size) const = 0;
  /// The packet may be shorter than `size`.
  virtual void receive(Handle ranks, int from, void* place, int size, Wait wait) const = 0;

 protected:
  ~Transport() = default;
};

/// MPI's own waits spin, and would take the cores from the compiler that we are waiting for. Naps
/// grow with the wait, so they add a sixteenth to it at most.
void wait_gently(const auto& is_done) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds longest_nap{2};
  const auto start = Clock::now();
  while (!is_done()) {
    const auto waited = Clock::now() - start;
    if (waited < longest_nap) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, longest_nap));
    }
  }
}

}  // namespace kernkeep::inline v1::mpi
