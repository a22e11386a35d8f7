#include "store/bundle.hpp"

#include <cstdint>
#include <cstdlib>

#include "cachekey/bytes.hpp"

namespace {

using namespace kernkeep;

/// An index that is accepted must tile the rest of the bundle, and find what it lists.
void check(const std::string& bytes) {
  const store::OpenBundle bundle(bytes);
  std::uint64_t end = store::BundleIndex::size_from(bytes);
  for (const store::BundleIndex::Row& row : bundle.index().rows()) {
    if (row.offset != end || bundle.index().find(row.key) != &row) std::abort();
    end += row.size;
    std::optional<store::Entry> entry;
    os::best_effort([&] { entry = bundle.read(row); });
    const std::string identity(entry ? entry->identity() : "");
    const auto found = store::Bundle("fuzzed", bytes).find({&identity, 1}).entry;
    if (entry && (!found || found->payload() != entry->payload())) std::abort();
  }
  if (end != bytes.size()) std::abort();
}

/// No fuzzer guesses a checksum.
std::string with_right_checksum(std::string bytes) {
  const std::size_t covered = store::BundleIndex::size_from(bytes) - 16;
  if (covered > bytes.size()) return bytes;
  const Key key = Key::of(std::string_view(bytes).substr(0, covered));
  std::string checksum;
  put_integer(checksum, key.low);
  put_integer(checksum, key.high);
  return bytes.replace(covered, checksum.size(), checksum);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const std::string identity = "first";
  store::Bundle("fuzzed", bytes).find({&identity, 1});
  check(with_right_checksum(bytes));
  return 0;
} catch (const store::Damage&) {
  return 0;
}
