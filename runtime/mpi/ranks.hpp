#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "transport.hpp"

namespace kernkeep::inline v1::mpi {

/// A communicator, which it does not own, and messages between its ranks. Methods allocate only
/// where they say so, and throw only what the Transport does.
class Ranks {
 public:
  enum class Receipt : std::uint8_t { received, withheld, no_memory };

  Ranks(const Transport& transport, Transport::Handle handle) noexcept
      : transport_(&transport), handle_(handle) {}

  Tree tree() const { return transport_->tree_of(handle_); }
  /// Allocates.
  std::string host_name() const { return transport_->host_name(); }

  /// Collective. The ranks with the same `colour`, in order, to be released. A rank with no colour
  /// gets nothing.
  std::optional<Ranks> split(std::optional<int> colour) const;
  void release() const noexcept { transport_->release(handle_); }

  /// Collective. Replaces each value with the largest over all ranks.
  void take_largest(std::span<std::int64_t> values) const {
    transport_->take_largest(handle_, values);
  }
  /// Collective. The sum of `value` over the lower ranks.
  std::uint64_t sum_before(std::uint64_t value) const;

  /// Sends bytes of any length, or word that there will be none.
  void send(int to, std::optional<std::string_view> message) const;
  /// Allocates `message`. If it cannot, the sender is told to keep the bytes, and neither waits.
  Receipt receive(int from, std::string& message) const;

 private:
  const Transport* transport_;
  Transport::Handle handle_;
};

}  // namespace kernkeep::inline v1::mpi
