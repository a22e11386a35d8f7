#include "transport.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <thread>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

using namespace std::chrono_literals;

constexpr int tag = 0;
/// MPI counts in ints.
constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

/// The first packet of a message. It needs no allocation, so it can always be received; and it is
/// small enough for MPI to send without a handshake.
struct Opening {
  static constexpr std::int64_t withheld = -1;

  std::int64_t size = withheld;
  std::array<char, 2040> bytes;
};

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(ErrorCode::internal, "an MPI call failed", {text.data()});
}

/// MPI's own waits spin, and would take the cores from the compiler that we are waiting for. Naps
/// grow with the wait, so they add a sixteenth to it at most.
void wait_gently(MPI_Request& request) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (;;) {
    int done = 0;
    check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (done != 0) return;
    const auto waited = Clock::now() - start;
    if (waited < 2ms) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 2ms));
    }
  }
}

void receive_gently(MPI_Comm ranks, int from, void* place, int size) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Irecv(place, size, MPI_BYTE, from, tag, ranks, &request));
  wait_gently(request);
}

/// Calls `move(offset, count)` for each part of a message that does not fit its Opening.
void for_the_rest(std::size_t size, const auto& move) {
  for (std::size_t done = sizeof Opening::bytes; done < size; done += most_bytes_at_once) {
    check(move(done, static_cast<int>(std::min(size - done, most_bytes_at_once))));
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

bool is_running() noexcept {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  return initialised != 0 && finalised == 0;
}

}  // namespace

MPI_Comm duplicate(MPI_Comm ranks) {
  const auto refuse = [](const char* why) { throw Error(ErrorCode::invalid_argument, why); };
  if (!is_running()) refuse("a Communicator can be made only between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) refuse("the communicator is MPI_COMM_NULL");
  int inter = 0;
  check(MPI_Comm_test_inter(ranks, &inter));
  if (inter != 0) refuse("the communicator is an intercommunicator; see MPI_Intercomm_merge");
  MPI_Comm copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(ranks, &copy));
  return copy;
}

MPI_Comm split(MPI_Comm ranks, std::optional<int> colour) {
  MPI_Comm part = MPI_COMM_NULL;
  check(MPI_Comm_split(ranks, colour.value_or(MPI_UNDEFINED), 0, &part));
  return part;
}

void release(MPI_Comm ranks) noexcept {
  if (ranks != MPI_COMM_NULL && is_running()) MPI_Comm_free(&ranks);
}

Tree tree_of(MPI_Comm ranks) {
  if (!is_running()) throw Error(ErrorCode::invalid_argument, "MPI has been finalised");
  Tree tree;
  check(MPI_Comm_rank(ranks, &tree.rank));
  check(MPI_Comm_size(ranks, &tree.size));
  return tree;
}

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check(MPI_Get_processor_name(name.data(), &length));
  return name.data();
}

void take_largest(MPI_Comm ranks, std::span<std::int64_t> values) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                       MPI_MAX, ranks, &request));
  wait_gently(request);
}

std::uint64_t sum_before(MPI_Comm ranks, std::uint64_t value) {
  // By doubling. Open MPI's MPI_Exscan passes the sum from each rank to the next, in linear time.
  const auto [rank, size] = tree_of(ranks);
  std::uint64_t through_here = value;
  for (std::int64_t distance = 1; distance < size; distance *= 2) {
    const int to = rank + distance < size ? static_cast<int>(rank + distance) : MPI_PROC_NULL;
    const int from = rank >= distance ? static_cast<int>(rank - distance) : MPI_PROC_NULL;
    std::uint64_t earlier = 0;
    check(MPI_Sendrecv(&through_here, 1, MPI_UINT64_T, to, tag, &earlier, 1, MPI_UINT64_T, from,
                       tag, ranks, MPI_STATUS_IGNORE));
    through_here += earlier;
  }
  return through_here - value;
}

void send(MPI_Comm ranks, int to, std::optional<std::string_view> message) {
  Opening opening;
  if (message) opening.size = std::ssize(*message);
  const std::string_view bytes = message.value_or("");
  const std::size_t copied = bytes.copy(opening.bytes.data(), opening.bytes.size());
  check(MPI_Send(&opening, static_cast<int>(offsetof(Opening, bytes) + copied), MPI_BYTE, to, tag,
                 ranks));
  if (copied == bytes.size()) return;

  bool has_room = false;
  receive_gently(ranks, to, &has_room, sizeof has_room);
  if (!has_room) return;
  for_the_rest(bytes.size(), [&](std::size_t offset, int count) {
    return MPI_Send(&bytes[offset], count, MPI_BYTE, to, tag, ranks);
  });
}

Receipt receive(MPI_Comm ranks, int from, std::string& message) {
  Opening opening;
  receive_gently(ranks, from, &opening, sizeof opening);
  if (opening.size == Opening::withheld) return Receipt::withheld;

  const auto size = static_cast<std::size_t>(opening.size);
  const bool has_room = try_resize(message, size);
  if (size > opening.bytes.size()) {
    check(MPI_Send(&has_room, sizeof has_room, MPI_BYTE, from, tag, ranks));
  }
  if (!has_room) return Receipt::no_memory;
  std::copy_n(opening.bytes.data(), std::min(size, opening.bytes.size()), message.data());
  for_the_rest(size, [&](std::size_t offset, int count) {
    return MPI_Recv(&message[offset], count, MPI_BYTE, from, tag, ranks, MPI_STATUS_IGNORE);
  });
  return Receipt::received;
}

}  // namespace kernkeep::inline v1::mpi
