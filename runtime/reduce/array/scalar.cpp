#include "reduce/array/scalar.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/core.h>

#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::engine {

static_assert(std::endian::native == std::endian::little);

std::uint64_t load_bits(const void* element, DType type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, size_of(type));
  return bits;
}

void store_bits(void* element, DType type, std::uint64_t bits) {
  std::memcpy(element, &bits, size_of(type));
}

double half_to_double(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const int fraction = bits & 0x3ff;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 0x400 + fraction, exponent - 25);
  if (exponent == 0x1f) {
    using Limits = std::numeric_limits<double>;
    size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -size : size;
}

std::uint16_t double_to_half(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::abs(value);
  if (std::isnan(size)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent)));
}

std::uint64_t float_bits(double value, DType type) {
  if (type == DType::float16) return double_to_half(value);
  if (type == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

double real_value(std::uint64_t bits, DType type) {
  if (type == DType::float64) return std::bit_cast<double>(bits);
  if (type == DType::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == DType::float16) return half_to_double(static_cast<std::uint16_t>(bits));
  return static_cast<double>(whole_value(bits, type));
}

__int128_t whole_value(std::uint64_t bits, DType type) {
  const std::size_t unused = 64 - 8 * size_of(type);
  if (is_signed(type)) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

std::optional<std::uint64_t> bits_of(const Scalar& scalar, DType type) {
  const auto convert = [&]<class Number>(Number number) -> std::optional<std::uint64_t> {
    if constexpr (std::is_arithmetic_v<Number>) {
      const auto real = static_cast<double>(number);
      if (is_float(type)) return float_bits(real, type);
      const bool whole = real == std::trunc(real) && std::abs(real) <= 0x1p64;
      if (whole && holds_value(type, static_cast<__int128_t>(number))) {
        return static_cast<std::uint64_t>(static_cast<__int128_t>(number));
      }
    }
    return std::nullopt;
  };
  return std::visit(convert, scalar);
}

std::string to_string(const Scalar& scalar) {
  const auto text = []<class Number>(Number number) -> std::string {
    if constexpr (std::is_arithmetic_v<Number>) return fmt::format("{}", number);
    return "none";
  };
  return std::visit(text, scalar);
}

}  // namespace kernkeep::inline v1::engine
