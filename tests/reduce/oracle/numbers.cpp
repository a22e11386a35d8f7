#include "reduce/oracle/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace kernkeep::test {
namespace {

// float16 is worked out from its definition, so that it shares nothing with the kernels.
constexpr int half_fraction_bits = 10;
constexpr int half_min_exponent = -14;
constexpr Number half_max = 65504;

int half_exponent(Number value) { return std::max(std::ilogb(value), half_min_exponent); }

Number round_to_half(Number value) {
  if (!std::isfinite(value) || value == 0) return value;
  const int shift = half_fraction_bits - half_exponent(value);
  const Number rounded = std::scalbn(std::rint(std::scalbn(value, shift)), -shift);
  return std::abs(rounded) > half_max ? std::copysign(HUGE_VALL, value) : rounded;
}

std::uint64_t encode_half(Number value) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7e00;
  if (std::isinf(value)) return sign | 0x7c00;
  if (value == 0) return sign;
  const int exponent = half_exponent(value);
  const Number significand = std::scalbn(std::abs(value), half_fraction_bits - exponent);
  return sign + bits_of((exponent - half_min_exponent) * Number{1024} + significand);
}

Number decode_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> half_fraction_bits & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = exponent == 0 ? fraction * 0x1p-24 : std::scalbn(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? inf : nan;
  return (bits & 0x8000) != 0 ? -size : size;
}

std::size_t width_of(DType type) { return 8 * size_of(type); }

/// Whether NumPy calls the cast safe.
bool holds(DType wide, DType narrow) {
  if (narrow == DType::boolean || wide == narrow || wide == DType::float64) return true;
  if (is_float(wide)) return size_of(wide) > size_of(narrow);
  return !is_float(narrow) && lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
}

std::size_t shift_of(std::size_t byte, DType type, std::endian order) {
  return 8 * (order == std::endian::little ? byte : size_of(type) - 1 - byte);
}

}  // namespace

Number highest(DType type) {
  if (type == DType::boolean) return 1;
  if (type == DType::float16) return half_max;
  if (type == DType::float32) return std::numeric_limits<float>::max();
  if (type == DType::float64) return std::numeric_limits<double>::max();
  return ~std::uint64_t{0} >> (64 - width_of(type) + (is_signed(type) ? 1 : 0));
}

Number lowest(DType type) {
  if (is_float(type)) return -highest(type);
  return is_signed(type) ? -highest(type) - 1 : 0;
}

bool below(Number a, Number b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

std::uint64_t bits_of(Number integer) {
  return integer < 0 ? 0 - static_cast<std::uint64_t>(-integer)
                     : static_cast<std::uint64_t>(integer);
}

Number wrap(std::uint64_t bits, DType type) {
  if (type == DType::boolean) return bits & 1;
  const std::size_t unused = 64 - width_of(type);
  if (is_signed(type)) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

Number round_to(Number value, DType type) {
  if (type == DType::float16) return round_to_half(value);
  if (type == DType::float32) return static_cast<float>(value);
  return static_cast<double>(value);
}

Number convert(Number value, DType from, DType to) {
  if (to == DType::boolean) return value != 0 ? 1 : 0;
  if (is_float(to)) return round_to(value, to);
  if (!is_float(from)) return wrap(bits_of(value), to);
  return std::isnan(value) ? 0 : wrap(bits_of(std::clamp(value, lowest(to), highest(to))), to);
}

DType promote(DType a, DType b) {
  using enum DType;
  for (const DType type :
       {boolean, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, float32}) {
    if (holds(type, a) && holds(type, b)) return type;
  }
  return float64;
}

Number load(const std::byte* at, DType type, std::endian order) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size_of(type); ++i) {
    bits |= std::to_integer<std::uint64_t>(at[i]) << shift_of(i, type, order);
  }
  if (type == DType::boolean) return bits;  // So that a result byte other than 0 or 1 shows.
  if (type == DType::float16) return decode_half(bits);
  if (type == DType::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == DType::float64) return std::bit_cast<double>(bits);
  return wrap(bits, type);
}

void store(Number value, std::byte* at, DType type, std::endian order) {
  const std::uint64_t bits = [&]() -> std::uint64_t {
    if (type == DType::float16) return encode_half(value);
    if (type == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (type == DType::float64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    return bits_of(value);
  }();
  for (std::size_t i = 0; i < size_of(type); ++i) {
    at[i] = static_cast<std::byte>(bits >> shift_of(i, type, order));
  }
}

}  // namespace kernkeep::test
