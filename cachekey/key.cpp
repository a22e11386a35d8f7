#include "cachekey/key.hpp"

#include <fmt/core.h>

#include <charconv>

// Inlined, so that the host's own copy of xxHash can never stand in for ours.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kernkeep::inline v1 {

Key Key::of(std::string_view bytes) noexcept {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Key Key::of_pieces(std::initializer_list<std::string_view> pieces) noexcept {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (const std::string_view piece : pieces) {
    XXH3_128bits_update(&state, piece.data(), piece.size());
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.high64, hash.low64};
}

std::optional<Key> Key::from_hex(std::string_view text) noexcept {
  if (text.size() != 32 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  Key key;
  const char* const digits = text.data();
  std::from_chars(digits, digits + 16, key.high, 16);
  std::from_chars(digits + 16, digits + 32, key.low, 16);
  return key;
}

std::string Key::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace kernkeep::inline v1
