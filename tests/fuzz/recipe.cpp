// The two readers of a recipe: the decoder of its identity, and the scanner of its #include lines.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "cachekey/identity.hpp"
#include "jit/include_lines.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernkeep;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);

  const Identity made{{.source = std::string(bytes)}};
  const std::string encoded = encode_identity(made.recipe, made.target);
  if (decode_identity(encoded) != made) std::abort();
  if (size > 0 && decode_identity(encoded + made.recipe.source) == made) std::abort();

  for (const jit::Include& include : jit::scan_includes(bytes).direct) {
    if (include.name.find_first_of("\r\n") != std::string::npos) std::abort();
  }
  return 0;
}
