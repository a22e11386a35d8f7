#include "kernkeep/store.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

#include "gil.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::object bytes_or_none(const std::optional<std::string>& bytes) {
  if (!bytes) return nb::none();
  return own(PyBytes_FromStringAndSize(bytes->data(), static_cast<Py_ssize_t>(bytes->size())));
}

/// The views of `texts`, which the caller keeps alive, are taken while the GIL is held.
auto with_texts(const auto& work, const auto&... texts) {
  return
      [&](auto... views) { return without_gil([&] { return work(views...); }); }(view_of(texts)...);
}

/// Each use takes the claim out while it has the GIL, so threads may share one.
class HeldClaim {
 public:
  explicit HeldClaim(Store::Claim claim) noexcept : claim_(std::move(claim)) {}

  nb::object put(const nb::bytes& data, double seconds) {
    const std::string_view bytes = view_of(data);
    std::optional<std::chrono::nanoseconds> build_time;
    if (seconds >= 0) build_time.emplace(static_cast<std::int64_t>(std::min(seconds, 1e9) * 1e9));
    Store::Claim taken = std::move(claim_);
    return bytes_or_none(without_gil([&] { return taken.put(bytes, build_time); }));
  }

  void give_up(const nb::bytes& reason, const nb::bytes& detail) {
    Store::Claim taken = std::move(claim_);
    with_texts([&](auto... texts) { taken.give_up(texts...); }, reason, detail);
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

nb::object find(const Runtime& runtime, const nb::bytes& name_space, const nb::bytes& identity,
                const nb::bytes& name, bool counted) {
  const auto look = [&](auto... texts) { return store_of(runtime, counted).find(texts...); };
  return bytes_or_none(with_texts(look, name_space, identity, name));
}

void discard(const Runtime& runtime, const nb::bytes& name_space, const nb::bytes& identity,
             const nb::bytes& data, const nb::bytes& name) {
  with_texts([&](auto... texts) { Store(runtime).discard(texts...); }, name_space, identity, data,
             name);
}

void note_uncached(const Runtime& runtime, const nb::bytes& name_space, const nb::bytes& name,
                   const nb::bytes& reason, const nb::bytes& detail) {
  with_texts([&](auto... texts) { Store(runtime).note_uncached(texts...); }, name_space, name,
             reason, detail);
}

nb::object get_or_claim(const Runtime& runtime, const nb::bytes& name_space,
                        const nb::bytes& identity, const nb::bytes& name, bool counted,
                        bool waits) {
  const Store store = store_of(runtime, counted);
  const auto ask = [&](auto... texts) {
    return (waits ? store : store.without_waiting()).get_or_claim(texts...);
  };
  auto result = with_texts(ask, name_space, identity, name);
  if (auto* const bytes = std::get_if<std::string>(&result))
    return bytes_or_none(std::move(*bytes));
  return nb::cast(HeldClaim(std::get<Store::Claim>(std::move(result))));
}

std::vector<std::uintptr_t> load_object(const nb::bytes& data,
                                        const std::vector<std::string>& entries) {
  const std::string_view object = view_of(data);
  const WithoutGil released;
  const Kernel kernel = load(object);
  std::vector<std::uintptr_t> addresses;
  addresses.reserve(entries.size());
  for (const std::string& entry : entries) {
    addresses.push_back(reinterpret_cast<std::uintptr_t>(kernel.address(entry)));
  }
  return addresses;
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
  module.def("discard_entry", discard);
  module.def("note_uncached", note_uncached);
  module.def("load_object", load_object);
}

}  // namespace kernkeep::inline v1::python
