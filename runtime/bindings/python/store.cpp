#include "kernkeep/store.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

#include "bytes.hpp"
#include "gil.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

nb::object bytes_or_none(const std::optional<std::string>& bytes) {
  if (!bytes) return nb::none();
  return own(PyBytes_FromStringAndSize(bytes->data(), static_cast<Py_ssize_t>(bytes->size())));
}

/// Each use takes the claim out while it has the GIL, so threads may share one.
class HeldClaim {
 public:
  explicit HeldClaim(Store::Claim claim) noexcept : claim_(std::move(claim)) {}

  nb::object put(Bytes data, double seconds) {
    std::optional<std::chrono::nanoseconds> build_time;
    if (seconds >= 0) build_time.emplace(static_cast<std::int64_t>(std::min(seconds, 1e9) * 1e9));
    Store::Claim taken = std::move(claim_);
    return bytes_or_none(without_gil([&] { return taken.put(data, build_time); }));
  }

  void give_up(Bytes reason, Bytes detail) {
    Store::Claim taken = std::move(claim_);
    without_gil([&] { taken.give_up(reason, detail); });
  }

  void release() {
    std::optional<Store::Claim> taken = std::move(claim_);
    without_gil([&] { taken.reset(); });
  }

 private:
  Store::Claim claim_;
};

Store store_of(const Runtime& runtime, bool counted) {
  return counted ? Store(runtime) : Store(runtime).uncounted();
}

nb::object find(const Runtime& runtime, Bytes name_space, Bytes identity, Bytes name,
                bool counted) {
  const Store store = store_of(runtime, counted);
  return bytes_or_none(without_gil([&] { return store.find(name_space, identity, name); }));
}

nb::object get_or_claim(const Runtime& runtime, Bytes name_space, Bytes identity, Bytes name,
                        bool counted, bool waits) {
  const Store store = store_of(runtime, counted);
  auto result = without_gil([&] {
    return (waits ? store : store.without_waiting()).get_or_claim(name_space, identity, name);
  });
  if (auto* const bytes = std::get_if<std::string>(&result))
    return bytes_or_none(std::move(*bytes));
  return nb::cast(HeldClaim(std::get<Store::Claim>(std::move(result))));
}

void discard(const Runtime& runtime, Bytes name_space, Bytes identity, Bytes data, Bytes name) {
  Store(runtime).discard(name_space, identity, data, name);
}

void note_uncached(const Runtime& runtime, Bytes name_space, Bytes name, Bytes reason,
                   Bytes detail) {
  Store(runtime).note_uncached(name_space, name, reason, detail);
}

Addresses load_object(Bytes data, const Words& entries) {
  return addresses_in(load(data), entries);
}

}  // namespace

void bind_store(nb::module_& module) {
  nb::class_<HeldClaim>(module, "Claim")
      .def("put", &HeldClaim::put, nb::arg("data"), nb::arg("seconds") = -1.0)
      .def("give_up", &HeldClaim::give_up)
      .def("release", &HeldClaim::release);
  const auto define_lookup = [&](const char* name, auto lookup, const auto&... more) {
    module.def(name, lookup, nb::arg("runtime"), nb::arg("namespace"), nb::arg("identity"),
               nb::arg("name") = nb::bytes(""), nb::arg("counted") = true, more...);
  };
  define_lookup("find_entry", find);
  define_lookup("get_or_claim", get_or_claim, nb::arg("waits") = true);
  module.def("discard_entry", discard, releasing_gil);
  module.def("note_uncached", note_uncached, releasing_gil);
  module.def("load_object", load_object, releasing_gil);
}

}  // namespace kernkeep::inline v1::python
