#include "ranks.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace kernkeep::inline v1::mpi {
namespace {

using enum Transport::Wait;

/// MPI counts in ints.
constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

/// The first packet of a message. It needs no allocation, so it can always be received; and it is
/// small enough for MPI to send without a handshake.
struct Opening {
  static constexpr std::int64_t withheld = -1;

  std::int64_t size = withheld;
  std::array<char, 2040> bytes;
};

/// Calls `move(offset, count)` for each part of a message that does not fit its Opening.
void for_the_rest(std::size_t size, const auto& move) {
  for (std::size_t done = sizeof Opening::bytes; done < size; done += most_bytes_at_once) {
    move(done, static_cast<int>(std::min(size - done, most_bytes_at_once)));
  }
}

bool try_resize(std::string& message, std::size_t size) noexcept {
  try {
    message.resize(size);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

std::optional<Ranks> Ranks::split(std::optional<int> colour) const {
  const std::optional<Transport::Handle> part = transport_->split(handle_, colour);
  return part ? std::optional(Ranks(*transport_, *part)) : std::nullopt;
}

std::uint64_t Ranks::sum_before(std::uint64_t value) const {
  // By doubling. Open MPI's MPI_Exscan passes the sum from each rank to the next, in linear time.
  // Every packet goes to a higher rank, so no sender waits in a circle.
  const auto [rank, size] = tree();
  std::uint64_t through_here = value;
  for (std::int64_t distance = 1; distance < size; distance *= 2) {
    std::uint64_t earlier = 0;
    if (rank + distance < size) {
      transport_->send(handle_, static_cast<int>(rank + distance), &through_here, sizeof value);
    }
    if (rank >= distance) {
      transport_->receive(handle_, static_cast<int>(rank - distance), &earlier, sizeof value,
                          busily);
    }
    through_here += earlier;
  }
  return through_here - value;
}

void Ranks::send(int to, std::optional<std::string_view> message) const {
  Opening opening;
  if (message) opening.size = std::ssize(*message);
  const std::string_view bytes = message.value_or("");
  const std::size_t copied = bytes.copy(opening.bytes.data(), opening.bytes.size());
  transport_->send(handle_, to, &opening, static_cast<int>(offsetof(Opening, bytes) + copied));
  if (copied == bytes.size()) return;

  bool has_room = false;
  transport_->receive(handle_, to, &has_room, sizeof has_room, gently);
  if (!has_room) return;
  for_the_rest(bytes.size(), [&](std::size_t offset, int count) {
    transport_->send(handle_, to, &bytes[offset], count);
  });
}

Ranks::Receipt Ranks::receive(int from, std::string& message) const {
  Opening opening;
  transport_->receive(handle_, from, &opening, sizeof opening, gently);
  if (opening.size == Opening::withheld) return Receipt::withheld;

  const auto size = static_cast<std::size_t>(opening.size);
  const bool has_room = try_resize(message, size);
  if (size > opening.bytes.size()) transport_->send(handle_, from, &has_room, sizeof has_room);
  if (!has_room) return Receipt::no_memory;
  std::copy_n(opening.bytes.data(), std::min(size, opening.bytes.size()), message.data());
  for_the_rest(size, [&](std::size_t offset, int count) {
    transport_->receive(handle_, from, &message[offset], count, busily);
  });
  return Receipt::received;
}

}  // namespace kernkeep::inline v1::mpi
