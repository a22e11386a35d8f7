#pragma once

#include <array>
#include <span>
#include <string_view>

#include "kernkeep/dtype.hpp"

// The table of element types, and NumPy's rules for them.
namespace kernkeep::inline v1::engine {

struct DTypeInfo {
  DType type;
  std::string_view name;
  char kind;  ///< NumPy's letter: 'b' for bool, 'i' for signed, 'u' for unsigned, 'f' for float.
  std::size_t size;
  std::string_view short_name;
  std::string_view c_name{};  ///< Where it cannot be mistaken.
};

inline constexpr auto dtype_table = std::to_array<DTypeInfo>({
    {DType::boolean, "bool", 'b', 1, "boolean"},
    {DType::int8, "int8", 'i', 1, "i8"},
    {DType::int16, "int16", 'i', 2, "i16"},
    {DType::int32, "int32", 'i', 4, "i32"},
    {DType::int64, "int64", 'i', 8, "i64"},
    {DType::uint8, "uint8", 'u', 1, "u8"},
    {DType::uint16, "uint16", 'u', 2, "u16"},
    {DType::uint32, "uint32", 'u', 4, "u32"},
    {DType::uint64, "uint64", 'u', 8, "u64"},
    {DType::float16, "float16", 'f', 2, "f16", "half"},
    {DType::float32, "float32", 'f', 4, "f32", "float"},
    {DType::float64, "float64", 'f', 8, "f64", "double"},
});

constexpr std::span<const DTypeInfo> dtypes() { return dtype_table; }

/// `type` must have passed `checked`.
constexpr const DTypeInfo& info_of(DType type) {
  return dtype_table[static_cast<std::size_t>(type)];
}

constexpr bool is_float(DType type) { return info_of(type).kind == 'f'; }
constexpr bool is_signed(DType type) { return info_of(type).kind == 'i'; }
constexpr bool is_unsigned(DType type) { return info_of(type).kind == 'u'; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }

/// Throws Error for a number that names no type.
DType checked(DType type);

/// `parse_dtype` for what is typed beside NumPy's files. There "i8" and "u8" could count bits or
/// bytes, so they are an error.
DType parse_unambiguous_dtype(std::string_view name);

/// Whether `wide` holds every value of `narrow` exactly.
bool holds(DType wide, DType narrow);

/// Whether `type`, an integer type or bool, holds `value`.
bool holds_value(DType type, __int128_t value);

/// `numpy.promote_types`.
DType promote(DType a, DType b);

/// The type's word in a recipe.
std::string_view word_of(DType type);

}  // namespace kernkeep::inline v1::engine
