// The decoders of a recipe's identity, and of the record of its includes.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "cachekey/identity.hpp"
#include "jit/include_record.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernkeep;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);

  const Identity made{{.source = std::string(bytes)}};
  const std::string encoded = encode_identity(made.recipe, made.target);
  if (decode_identity(encoded) != made) std::abort();
  if (size > 0 && decode_identity(encoded + made.recipe.source) == made) std::abort();

  const auto record = jit::IncludeRecord::decode(bytes);
  if (record && record->encode().size() != size) std::abort();
  return 0;
}
