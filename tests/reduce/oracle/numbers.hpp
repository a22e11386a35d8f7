#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "kernkeep/dtype.hpp"

namespace kernkeep::test {

/// Holds every value of every element type exactly.
using Number = long double;
using Numbers = std::vector<Number>;
using Index = std::int64_t;
static_assert(std::numeric_limits<Number>::digits >= 64);

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();
/// The unit roundoff of float64, in which the error bounds are stated.
inline constexpr Number roundoff = 0x1p-53L;

inline constexpr std::array all_types{
    DType::boolean, DType::int8,   DType::int16,  DType::int32,   DType::int64,   DType::uint8,
    DType::uint16,  DType::uint32, DType::uint64, DType::float16, DType::float32, DType::float64};

inline constexpr std::endian swapped_order =
    std::endian::native == std::endian::little ? std::endian::big : std::endian::little;

constexpr bool is_float(DType type) { return type >= DType::float16; }
constexpr bool is_signed(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::uint8 && type <= DType::uint64; }

/// The finite extremes of a type.
Number lowest(DType type);
Number highest(DType type);

/// Less than, with -0 below +0.
bool below(Number a, Number b);

/// The two's complement bits of an integer, and the value that the low bits have in a type.
std::uint64_t bits_of(Number integer);
Number wrap(std::uint64_t bits, DType type);

/// The nearest value of a float type; ties go to even.
Number round_to(Number value, DType type);
/// What `View::cast` makes of a value.
Number convert(Number value, DType from, DType to);
/// NumPy's `promote_types`.
DType promote(DType a, DType b);

Number load(const std::byte* at, DType type, std::endian order = std::endian::native);
/// `value` must be one that `type` holds.
void store(Number value, std::byte* at, DType type, std::endian order = std::endian::native);

}  // namespace kernkeep::test
