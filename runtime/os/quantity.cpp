#include "os/quantity.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "cachekey/text.hpp"

namespace kernkeep::inline v1::os {
namespace {

constexpr double largest = 0x1p63;

/// Drops each `,` or `_` that has a digit before it and exactly three after. "1,5G" keeps its comma
/// and is refused, since it may mean one and a half.
std::string without_grouping(std::string_view text) {
  const auto digit = [&](std::size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool groups = (text[i] == ',' || text[i] == '_') && i > 0 && digit(i - 1) &&
                        digit(i + 1) && digit(i + 2) && digit(i + 3) && !digit(i + 4);
    if (!groups) out += text[i];
  }
  return out;
}

/// A number times the power of `base` that its suffix names. `suffixes` has `spellings` for each.
std::optional<double> scaled(std::string_view typed, std::span<const std::string_view> suffixes,
                             std::size_t spellings, double base) {
  typed = trim(typed);
  if (typed.starts_with('+')) typed.remove_prefix(1);
  const std::string text = without_grouping(typed);
  const char* const end = text.data() + text.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  const auto suffix = find_name({rest, end}, suffixes);
  if (error != std::errc{} || !suffix) return std::nullopt;
  for (std::size_t power = *suffix / spellings; power > 0; --power) number *= base;
  return number >= 0 && number <= largest ? std::optional(number) : std::nullopt;
}

}  // namespace

std::uint64_t parse_size(std::string_view typed, std::string_view what) {
  constexpr std::array<std::string_view, 20> suffixes = {
      "",   "b",   "byte", "bytes", "k",  "kb",  "ki", "kib", "m",  "mb",
      "mi", "mib", "g",    "gb",    "gi", "gib", "t",  "tb",  "ti", "tib"};
  const auto size = scaled(typed, suffixes, 4, 1024);
  if (!size) throw bad_input("{} is {}; expected a size such as 500M or 2G", what, quote(typed));
  return static_cast<std::uint64_t>(std::ceil(*size));
}

std::uint64_t parse_count(std::string_view typed, std::string_view what) {
  constexpr std::array<std::string_view, 3> suffixes = {"", "k", "m"};
  const auto count = scaled(typed, suffixes, 1, 1000);
  if (!count || std::abs(*count - std::round(*count)) > 1e-6) {
    throw bad_input("{} is {}; expected a whole number, 0 or more", what, quote(typed));
  }
  return static_cast<std::uint64_t>(std::round(*count));
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, units[unit]);
}

}  // namespace kernkeep::inline v1::os
