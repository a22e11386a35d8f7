#include "kernkeep/store.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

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

/// Each use takes the claim out while it has the GIL, so threads may share one.
class HeldClaim {
 public:
  explicit HeldClaim(Store::Claim claim) noexcept : claim_(std::move(claim)) {}

  nb::object put(const nb::bytes& data) {
    const std::string_view bytes = view_of(data);
    Store::Claim taken = std::move(claim_);
    return bytes_or_none(without_gil([&] { return taken.put(bytes); }));
  }

  void release() {
    std::optional<Store::Claim> taken = std::move(claim_);
    without_gil([&] { taken.reset(); });
  }

 private:
  Store::Claim claim_;
};

nb::object find(const Runtime& runtime, const nb::bytes& name_space, const nb::bytes& identity) {
  const std::string_view name = view_of(name_space);
  const std::string_view text = view_of(identity);
  return bytes_or_none(without_gil([&] { return Store(runtime).find(name, text); }));
}

nb::object get_or_claim(const Runtime& runtime, const nb::bytes& name_space,
                        const nb::bytes& identity) {
  const std::string_view name = view_of(name_space);
  const std::string_view text = view_of(identity);
  auto result = without_gil([&] { return Store(runtime).get_or_claim(name, text); });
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
      .def("put", &HeldClaim::put)
      .def("release", &HeldClaim::release);
  module.def("find_entry", find);
  module.def("get_or_claim", get_or_claim);
  module.def("load_object", load_object);
}

}  // namespace kernkeep::inline v1::python
