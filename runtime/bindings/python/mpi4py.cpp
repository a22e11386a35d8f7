#include "mpi4py.hpp"

#include <nanobind/stl/string.h>

#include <bit>

namespace kernkeep::inline v1::python {
namespace {

constexpr int tag = 0;

nb::object of_mpi(const char* name) { return imported("mpi4py.MPI", name); }

nb::handle object_of(mpi::Transport::Handle ranks) { return std::bit_cast<PyObject*>(ranks); }

mpi::Transport::Handle handle_of(nb::object communicator) {
  return std::bit_cast<mpi::Transport::Handle>(communicator.release().ptr());
}

nb::object buffer(const void* data, std::size_t size, int access) {
  return own(PyMemoryView_FromMemory(static_cast<char*>(const_cast<void*>(data)),
                                     static_cast<Py_ssize_t>(size), access));
}

/// Takes the GIL. An exception that a signal handler has raised is put aside meanwhile, so that an
/// interrupted rank still sees the call through.
template <class Work>
auto in_python(const Work& work) {
  const WithGil held;
  const nb::error_scope pending;
  return work();
}

void await(const nb::object& request) {
  const nb::object test = request.attr("Test");
  const WithoutGil released;
  mpi::wait_gently([&] { return in_python([&] { return nb::cast<bool>(test()); }); });
}

class Mpi4py final : public mpi::Transport {
 public:
  mpi::Tree tree_of(Handle ranks) const override {
    return in_python([&] {
      if (nb::cast<bool>(of_mpi("Is_finalized")())) {
        throw Error(ErrorCode::invalid_argument, "MPI has been finalised");
      }
      return mpi::Tree{nb::cast<int>(object_of(ranks).attr("Get_rank")()),
                       nb::cast<int>(object_of(ranks).attr("Get_size")())};
    });
  }

  std::string host_name() const override {
    return in_python([] { return nb::cast<std::string>(of_mpi("Get_processor_name")()); });
  }

  std::optional<Handle> split(Handle ranks, std::optional<int> colour) const override {
    return in_python([&]() -> std::optional<Handle> {
      nb::object part =
          object_of(ranks).attr("Split")(colour ? nb::cast(*colour) : of_mpi("UNDEFINED"), 0);
      if (!colour) return std::nullopt;
      return handle_of(std::move(part));
    });
  }

  void release(Handle ranks) const noexcept override {
    in_python([&] {
      const nb::object communicator = nb::steal(object_of(ranks));
      try {
        if (!nb::cast<bool>(of_mpi("Is_finalized")())) communicator.attr("Free")();
      } catch (const std::exception&) {
        return;  // The interpreter is ending, and MPI with it.
      }
    });
  }

  void take_largest(Handle ranks, std::span<std::int64_t> values) const override {
    in_python([&] {
      const nb::tuple typed = nb::make_tuple(
          buffer(values.data(), values.size_bytes(), PyBUF_WRITE), of_mpi("INT64_T"));
      await(object_of(ranks).attr("Iallreduce")(of_mpi("IN_PLACE"), typed, of_mpi("MAX")));
    });
  }

  void send(Handle ranks, int to, const void* bytes, int size) const override {
    in_python([&] { object_of(ranks).attr("Send")(buffer(bytes, size, PyBUF_READ), to, tag); });
  }

  void receive(Handle ranks, int from, void* place, int size, Wait wait) const override {
    in_python([&] {
      const nb::object packet = buffer(place, size, PyBUF_WRITE);
      if (wait == Wait::gently) {
        await(object_of(ranks).attr("Irecv")(packet, from, tag));
      } else {
        object_of(ranks).attr("Recv")(packet, from, tag);
      }
    });
  }
};

constexpr Mpi4py transport{};

}  // namespace

mpi::Ranks adopt_communicator(nb::object communicator) noexcept {
  return {transport, handle_of(std::move(communicator))};
}

}  // namespace kernkeep::inline v1::python
