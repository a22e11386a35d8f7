#include "reduce/array/types.hpp"

#include <array>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1 {
namespace {

using enum DType;

constexpr auto names =
    std::to_array<std::string_view>({"bool", "int8", "int16", "int32", "int64", "uint8", "uint16",
                                     "uint32", "uint64", "float16", "float32", "float64"});
constexpr auto short_names = std::to_array<std::string_view>(
    {"boolean", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"});
constexpr auto c_float_names = std::to_array<std::string_view>({"half", "float", "double"});

}  // namespace

std::string_view name_of(DType type) noexcept {
  const auto number = static_cast<std::size_t>(type);
  return number < names.size() ? names[number] : "unknown";
}

DType parse_dtype(std::string_view name) {
  if (const auto found = find_name(name, short_names)) return static_cast<DType>(*found);
  if (const auto found = find_name(name, c_float_names)) {
    return static_cast<DType>(static_cast<std::size_t>(float16) + *found);
  }
  return static_cast<DType>(choose_name(name, names, "element type", ErrorCode::unsupported_type));
}

namespace engine {

DType checked(DType type) {
  if (type <= float64) return type;
  throw Error(ErrorCode::unsupported_type,
              fmt::format("{} is not an element type", static_cast<int>(type)));
}

bool holds(DType wide, DType narrow) {
  if (wide == narrow || narrow == boolean) return true;
  if (size_of(wide) <= size_of(narrow)) return false;
  if (is_float(wide)) return true;
  return is_signed(wide) ? is_integer(narrow) : is_unsigned(narrow);
}

bool holds_value(DType type, __int128_t value) {
  const std::size_t bits = type == boolean ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const __int128_t limit = __int128_t{1} << bits;
  return value < limit && value >= (is_signed(type) ? -limit : 0);
}

DType promote(DType a, DType b) {
  for (const DType type :
       {boolean, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, float32}) {
    if (holds(type, a) && holds(type, b)) return type;
  }
  return float64;
}

std::string_view kernel_name_of(DType type) {
  if (type == boolean) return "Bool";
  return type == float16 ? "Half" : short_names[static_cast<std::size_t>(type)];
}

}  // namespace engine
}  // namespace kernkeep::inline v1
