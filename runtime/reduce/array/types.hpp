#pragma once

#include <string_view>

#include "kernkeep/dtype.hpp"

// NumPy's rules for element types.
namespace kernkeep::inline v1::engine {

constexpr bool is_float(DType type) { return type >= DType::float16; }
constexpr bool is_signed(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::uint8 && type <= DType::uint64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }

/// Throws Error for a number that names no type.
DType checked(DType type);

/// Whether `wide` holds every value of `narrow` exactly.
bool holds(DType wide, DType narrow);

/// Whether `type`, an integer type or bool, holds `value`.
bool holds_value(DType type, __int128_t value);

/// `numpy.promote_types`.
DType promote(DType a, DType b);

/// The type's name in a kernel.
std::string_view kernel_name_of(DType type);

}  // namespace kernkeep::inline v1::engine
