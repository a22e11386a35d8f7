#include "transport.hpp"

#include <array>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

constexpr int tag = 0;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(ErrorCode::internal, "an MPI call failed", {text.data()});
}

[[noreturn]] void refuse(const char* why) { throw Error(ErrorCode::invalid_argument, why); }

void await(MPI_Request& request) {
  wait_gently([&] {
    int done = 0;
    check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    return done != 0;
  });
}

bool is_running() noexcept {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  return initialised != 0 && finalised == 0;
}

void require_running() {
  if (!is_running()) refuse("a Communicator can be made only between MPI_Init and MPI_Finalize");
}

/// A communicator is a pointer in Open MPI, and an int in MPICH.
template <class To, class From>
To converted(From from) noexcept {
  if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
    return reinterpret_cast<To>(from);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<To>(from);
  }
}

class LinkedTransport final : public Transport {
 public:
  Tree tree_of(Handle ranks) const override {
    if (!is_running()) refuse("MPI has been finalised");
    Tree tree;
    check(MPI_Comm_rank(converted<MPI_Comm>(ranks), &tree.rank));
    check(MPI_Comm_size(converted<MPI_Comm>(ranks), &tree.size));
    return tree;
  }

  std::string host_name() const override {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    check(MPI_Get_processor_name(name.data(), &length));
    return name.data();
  }

  std::optional<Handle> split(Handle ranks, std::optional<int> colour) const override {
    MPI_Comm part = MPI_COMM_NULL;
    check(MPI_Comm_split(converted<MPI_Comm>(ranks), colour.value_or(MPI_UNDEFINED), 0, &part));
    return colour ? std::optional(converted<Handle>(part)) : std::nullopt;
  }

  void release(Handle ranks) const noexcept override {
    // NOLINTNEXTLINE(readability-qualified-auto): in MPICH it is an integer.
    auto communicator = converted<MPI_Comm>(ranks);
    if (is_running()) MPI_Comm_free(&communicator);
  }

  void take_largest(Handle ranks, std::span<std::int64_t> values) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                         MPI_MAX, converted<MPI_Comm>(ranks), &request));
    await(request);
  }

  void send(Handle ranks, int to, const void* bytes, int size) const override {
    check(MPI_Send(bytes, size, MPI_BYTE, to, tag, converted<MPI_Comm>(ranks)));
  }

  void receive(Handle ranks, int from, void* place, int size, Wait wait) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Irecv(place, size, MPI_BYTE, from, tag, converted<MPI_Comm>(ranks), &request));
    if (wait == Wait::gently) {
      await(request);
    } else {
      check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
  }
};

constexpr LinkedTransport linked{};

}  // namespace

MPI_Comm duplicate(MPI_Comm ranks) {
  require_running();
  if (ranks == MPI_COMM_NULL) refuse("the communicator is MPI_COMM_NULL");
  int inter = 0;
  check(MPI_Comm_test_inter(ranks, &inter));
  if (inter != 0) refuse("the communicator is an intercommunicator; see MPI_Intercomm_merge");
  MPI_Comm copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(ranks, &copy));
  return copy;
}

MPI_Comm from_fortran(MPI_Fint handle) {
  require_running();
  return MPI_Comm_f2c(handle);
}

Ranks ranks_of(MPI_Comm communicator) noexcept {
  return {linked, converted<Transport::Handle>(communicator)};
}

}  // namespace kernkeep::inline v1::mpi
