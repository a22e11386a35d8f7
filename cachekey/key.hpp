#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace kernkeep::inline v1 {

/// An XXH3-128 digest: the name of an identity, or the checksum of stored bytes.
struct Key {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Key of(std::string_view bytes) noexcept;
  /// The same as `of` the pieces end to end, with no copy of them.
  static Key of_pieces(std::initializer_list<std::string_view> pieces) noexcept;
  /// The inverse of `hex()`; nothing for any other text.
  static std::optional<Key> from_hex(std::string_view text) noexcept;

  /// 32 lower-case digits, as `xxh128sum` prints them.
  std::string hex() const;

  auto operator<=>(const Key&) const = default;
};

}  // namespace kernkeep::inline v1
