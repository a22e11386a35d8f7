#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// An element type. The numbers are stable.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
};

/// Bytes in one element.
constexpr std::size_t size_of(DType type) noexcept {
  constexpr std::size_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// NumPy's name, such as "float32" or "bool".
KERNKEEP_API std::string_view name_of(DType type) noexcept;

/// The type with this name in any letter case: NumPy's, or a short form such as "f32", "i64" or
/// "u8" (the number counts bits), or C's "float" and "double". NumPy's codes such as "f8" work
/// too, but "i8" and "u8" have 8 bits. Throws Error for any other.
KERNKEEP_API DType parse_dtype(std::string_view name);

/// A C++ type that is an element type. float16 has none; name it by its DType.
template <class T>
concept Element =
    sizeof(T) <= 8 && (std::is_integral_v<T> || (std::is_floating_point_v<T> && sizeof(T) >= 4));

template <Element T>
constexpr DType dtype_of() noexcept {
  using enum DType;
  constexpr std::size_t size = sizeof(T);
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return boolean;
  if (std::is_floating_point_v<T>) return size == 4 ? float32 : float64;
  constexpr DType integers[2][4] = {{uint8, uint16, uint32, uint64}, {int8, int16, int32, int64}};
  return integers[std::is_signed_v<T>][size == 8 ? 3 : size / 2];
}

}  // namespace kernkeep::inline v1
