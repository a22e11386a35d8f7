#include "command/npy/descr.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// NumPy's letters and names for C's types, each with its kind and size. Some are NumPy 1's.
constexpr std::pair<std::string_view, std::string_view> c_types[] = {
    {"? bool_ bool8", "b1"},
    {"b byte", "i1"},
    {"h short", "i2"},
    {"i intc", "i4"},
    {"l q p n int int_ int0 intp long longlong", "i8"},
    {"B ubyte", "u1"},
    {"H ushort", "u2"},
    {"I uintc", "u4"},
    {"L Q P N uint uint0 uintp ulong ulonglong", "u8"},
    {"e half", "f2"},
    {"f single", "f4"},
    {"d double float float_", "f8"},
};

/// The kind and the size, such as "f8".
std::string code_of(DType type) {
  return fmt::format("{}{}", engine::info_of(type).kind, size_of(type));
}

/// The code that `spelling` stands for, or else `spelling` itself.
std::string plain_code(std::string_view spelling) {
  for (const auto& [spellings, code] : c_types) {
    if (std::ranges::count(pieces_of(spellings, ' '), spelling) > 0) return std::string(code);
  }
  // The size is read as by strtol, so "f08" is "f8".
  const std::size_t size = spelling.find_first_not_of(" +0", 1);
  if (size == std::string_view::npos) return std::string(spelling);
  return spelling.front() + std::string(spelling.substr(size));
}

std::string_view kind_of(std::string_view code) {
  if (code == "f12" || code == "f16" || code == "g") return "long double arrays";
  constexpr std::pair<std::string_view, std::string_view> kinds[] = {
      {"O", "object arrays"},   {"cFDG", "complex arrays"}, {"SUa", "string arrays"},
      {"M", "datetime arrays"}, {"m", "timedelta arrays"},  {"V", "void arrays"},
  };
  for (const auto& [letters, kind] : kinds) {
    if (code.find_first_of(letters) == 0) return kind;
  }
  return "arrays of this type";
}

}  // namespace

std::pair<DType, std::endian> parse_descr(std::string_view descr) {
  std::string_view spelling = descr;
  std::endian order = std::endian::native;
  const auto take_order = [&] {
    if (spelling.starts_with('<')) order = std::endian::little;
    if (spelling.starts_with('>')) order = std::endian::big;
    if (spelling.find_first_of("<>|=") == 0) spelling.remove_prefix(1);
  };
  take_order();
  if (spelling.starts_with("()")) {  // The shape of a scalar.
    spelling.remove_prefix(2);
    take_order();
  }
  const std::string code = plain_code(spelling);
  for (const engine::DTypeInfo& row : engine::dtypes()) {
    if (code == code_of(row.type) || spelling == row.name) {
      return {row.type, row.size == 1 ? std::endian::native : order};
    }
  }
  throw unsupported_arrays(fmt::format("{} ({})", kind_of(code), quote(descr)));
}

std::string descr_of(DType type) {
  constexpr char native = std::endian::native == std::endian::little ? '<' : '>';
  return (size_of(type) == 1 ? '|' : native) + code_of(type);
}

Error unsupported_arrays(std::string_view kind) {
  return {ErrorCode::unsupported_type,
          fmt::format("{} are not supported, only bool, integers and float16, 32 and 64", kind)};
}

}  // namespace kernkeep::inline v1::command
