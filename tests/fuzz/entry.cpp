#include "store/entry.hpp"

#include <cstdint>
#include <cstdlib>

#include "cachekey/bytes.hpp"
#include "cachekey/key.hpp"

namespace {

using namespace kernkeep;

/// Whatever is accepted must survive being written again.
void check(const std::string& bytes) {
  try {
    const store::Entry entry(bytes);
    const store::Entry again(
        store::encode_entry(entry.identity(), entry.payload(), entry.attributes()));
    if (again.identity() != entry.identity() || again.payload() != entry.payload() ||
        again.attributes() != entry.attributes()) {
      std::abort();
    }
  } catch (const store::Damage&) {
    return;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(reinterpret_cast<const char*>(data), size);
  check(bytes);
  // No fuzzer guesses a checksum, so try the input with the right one too.
  const Key checksum = Key::of(bytes);
  put_integer(bytes, checksum.low);
  put_integer(bytes, checksum.high);
  check(bytes);
  return 0;
}
