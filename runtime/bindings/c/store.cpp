// The store, and loading from bytes.

#include "kernkeep/store.hpp"

#include <new>

#include "c/boundary.hpp"
#include "c/handles.hpp"

struct kk_claim {  // NOLINT(readability-identifier-naming)
  kernkeep::Store::Claim claim;
};

namespace kernkeep::inline v1::c {
namespace {

kk_bytes* to_handle(std::optional<std::string> content) {
  return content ? new kk_bytes{std::move(*content)} : nullptr;
}

}  // namespace

std::string run_producer(kk_producer produce, void* context) {
  kk_bytes made;
  const int result = produce(context, &made);
  if (made.status == KK_OUT_OF_MEMORY) throw std::bad_alloc();
  if (made.status != KK_OK) refuse("the producer", "appended from NULL");
  if (result != 0) throw ProducerFailed("the producer returned " + std::to_string(result));
  return std::move(made.content);
}

}  // namespace kernkeep::inline v1::c

using namespace kernkeep;
using namespace kernkeep::c;

const void* kk_bytes_data(const kk_bytes* bytes) { return bytes ? bytes->content.data() : nullptr; }

size_t kk_bytes_size(const kk_bytes* bytes) { return bytes ? bytes->content.size() : 0; }

kk_status kk_bytes_append(kk_bytes* bytes, const void* data, size_t size) {
  if (!bytes) return KK_INVALID_ARGUMENT;
  if (bytes->status == KK_OK) {
    bytes->status = guard(nullptr, [&] { bytes->content += to_bytes(data, size, "data"); });
  }
  return bytes->status;
}

void kk_bytes_free(kk_bytes* bytes) { delete bytes; }

kk_status kk_get_or_create(const kk_runtime* runtime, const char* name_space, const void* identity,
                           size_t identity_size, kk_producer produce, void* context,
                           kk_bytes** bytes, kk_error** error) {
  return create(bytes, error, [&] {
    required(produce, "produce");
    return Store(runtime_of(runtime))
        .get_or_create(required(name_space, "name_space"),
                       to_bytes(identity, identity_size, "identity"),
                       [&] { return run_producer(produce, context); });
  });
}

kk_status kk_find(const kk_runtime* runtime, const char* name_space, const void* identity,
                  size_t identity_size, kk_bytes** bytes, kk_error** error) {
  return guard(error, [&] {
    *required(bytes, "bytes") = nullptr;
    *bytes = to_handle(Store(runtime_of(runtime))
                           .find(required(name_space, "name_space"),
                                 to_bytes(identity, identity_size, "identity")));
  });
}

kk_status kk_get_or_claim(const kk_runtime* runtime, const char* name_space, const void* identity,
                          size_t identity_size, kk_bytes** bytes, kk_claim** claim,
                          kk_error** error) {
  if (claim) *claim = nullptr;
  return guard(error, [&] {
    *required(bytes, "bytes") = nullptr;
    required(claim, "claim");
    auto result = Store(runtime_of(runtime))
                      .get_or_claim(required(name_space, "name_space"),
                                    to_bytes(identity, identity_size, "identity"));
    if (auto* const turn = std::get_if<Store::Claim>(&result)) {
      *claim = new kk_claim{std::move(*turn)};
    } else {
      *bytes = to_handle(std::get<std::string>(std::move(result)));
    }
  });
}

kk_status kk_claim_put(kk_claim* claim, const void* data, size_t size, kk_bytes** first,
                       kk_error** error) {
  if (first) *first = nullptr;
  return guard(error, [&] {
    auto earlier = required(claim, "claim")->claim.put(to_bytes(data, size, "data"));
    if (first) *first = to_handle(std::move(earlier));
  });
}

void kk_claim_free(kk_claim* claim) { delete claim; }

kk_status kk_load(const void* object, size_t size, const char* const* entries, size_t entry_count,
                  kk_function* functions, kk_error** error) {
  return guard(error, [&] {
    const auto names = list(entries, entry_count, "entries");
    if (!names.empty()) required(functions, "functions");
    const Kernel kernel = load(to_bytes(object, size, "object"));
    for (std::size_t i = 0; i < names.size(); ++i) {
      functions[i] = kernel.function<void()>(required(names[i], "one of the entries"));
    }
  });
}
