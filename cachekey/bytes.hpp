#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The little-endian integers and length-prefixed texts that all our formats are made of.
namespace kernkeep::inline v1 {

template <std::unsigned_integral T>
void put_integer(std::string& out, T value) {
  for (std::size_t i = 0; i < sizeof(T); ++i) out.push_back(static_cast<char>(value >> (8 * i)));
}

/// A 64-bit length, then the bytes.
inline void put_text(std::string& out, std::string_view text) {
  put_integer<std::uint64_t>(out, text.size());
  out.append(text);
}

/// Reads untrusted bytes from the front. A read past the end gives nothing.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) noexcept : rest_(bytes) {}

  std::optional<std::string_view> take(std::uint64_t count) noexcept {
    if (count > rest_.size()) return std::nullopt;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::unsigned_integral T>
  std::optional<T> integer() noexcept {
    const auto bytes = take(sizeof(T));
    if (!bytes) return std::nullopt;
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      value |= std::uint64_t{static_cast<unsigned char>((*bytes)[i])} << (8 * i);
    }
    return static_cast<T>(value);
  }

  std::optional<std::string_view> text() noexcept {
    const auto length = integer<std::uint64_t>();
    return length ? take(*length) : std::nullopt;
  }

  std::string_view rest() const noexcept { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace kernkeep::inline v1
