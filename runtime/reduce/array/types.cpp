#include "reduce/array/types.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"

namespace kernkeep::inline v1 {
namespace {

using engine::dtype_table;
using engine::DTypeInfo;

static_assert(std::ranges::all_of(dtype_table,
                                  [](const DTypeInfo& row) {
                                    return &engine::info_of(row.type) == &row &&
                                           size_of(row.type) == row.size;
                                  }),
              "a type's row is found by its number, and agrees with the public size_of");

constexpr auto column(std::string_view DTypeInfo::* field) {
  std::array<std::string_view, dtype_table.size()> names;
  std::ranges::transform(dtype_table, names.begin(), field);
  return names;
}

bool is_known(DType type) { return static_cast<std::size_t>(type) < dtype_table.size(); }

}  // namespace

std::string_view name_of(DType type) noexcept {
  return is_known(type) ? engine::info_of(type).name : "unknown";
}

DType parse_dtype(std::string_view name) {
  for (const auto field : {&DTypeInfo::short_name, &DTypeInfo::c_name}) {
    const auto row = find_name(name, column(field));
    if (row && !(dtype_table[*row].*field).empty()) return dtype_table[*row].type;
  }
  // NumPy's codes count bytes. They come second, so that "i8" and "u8" still count bits.
  for (const DTypeInfo& row : dtype_table) {
    const char code[] = {row.kind, static_cast<char>('0' + row.size)};
    if (find_name(name, std::array{std::string_view(code, sizeof code)})) return row.type;
  }
  const auto names = column(&DTypeInfo::name);
  return dtype_table[choose_name(name, names, "element type", ErrorCode::unsupported_type)].type;
}

namespace engine {

DType checked(DType type) {
  if (is_known(type)) return type;
  throw Error(ErrorCode::unsupported_type,
              fmt::format("{} is not an element type", static_cast<int>(type)));
}

DType parse_unambiguous_dtype(std::string_view name) {
  const auto row = find_name(name, std::to_array<std::string_view>({"i8", "u8"}));
  if (!row) return parse_dtype(name);
  throw Error(
      ErrorCode::unsupported_type,
      fmt::format("{0} could mean 8 bits or, as in NumPy, 8 bytes: write {1}int8 or {1}int64",
                  quote(name), *row == 0 ? "" : "u"));
}

bool holds(DType wide, DType narrow) {
  if (wide == narrow || narrow == DType::boolean) return true;
  if (size_of(wide) <= size_of(narrow)) return false;
  if (is_float(wide)) return true;
  return is_signed(wide) ? is_integer(narrow) : is_unsigned(narrow);
}

bool holds_value(DType type, __int128_t value) {
  const std::size_t bits =
      type == DType::boolean ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const __int128_t limit = __int128_t{1} << bits;
  return value < limit && value >= (is_signed(type) ? -limit : 0);
}

DType promote(DType a, DType b) {
  const auto rank = [](DType type) {
    return std::tuple(is_float(type), size_of(type), type != DType::boolean);
  };
  DType least = DType::float64;  // Also where no type holds both.
  for (const DTypeInfo& row : dtypes()) {
    if (holds(row.type, a) && holds(row.type, b) && rank(row.type) < rank(least)) least = row.type;
  }
  return least;
}

std::string_view word_of(DType type) { return type == DType::boolean ? "boolean" : name_of(type); }

}  // namespace engine
}  // namespace kernkeep::inline v1
