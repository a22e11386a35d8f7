#include "cachekey/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace kernkeep::inline v1 {
namespace {

constexpr std::size_t longest_quote = 200;

/// Not `tolower`, which follows the host's locale.
char fold(char c) {
  if (c == '_') return '-';
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = diagonal + (fold(c) == fold(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string advice(std::string_view typed, std::span<const std::string_view> names) {
  typed = trim(typed).substr(0, longest_quote);
  const auto distance = [&](std::string_view name) { return edit_distance(typed, name); };
  const std::string_view nearest = std::ranges::min(names, {}, distance);
  if (distance(nearest) * 2 <= nearest.size()) return fmt::format("did you mean '{}'?", nearest);
  std::string list;
  for (const std::string_view name : names) list.append(list.empty() ? "" : ", ").append(name);
  return "expected one of " + list;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<std::size_t> find_name(std::string_view typed,
                                     std::span<const std::string_view> names) {
  typed = trim(typed);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::equal(typed, names[i], {}, fold, fold)) return i;
  }
  return std::nullopt;
}

std::size_t choose_name(std::string_view typed, std::span<const std::string_view> names,
                        std::string_view what, ErrorCode code) {
  if (const auto position = find_name(typed, names)) return *position;
  throw Error(code, fmt::format("unknown {} {}; {}", what, quote(typed), advice(typed, names)));
}

std::string quote(std::string_view text) {
  std::string out = "'";
  for (const char c : text.substr(0, longest_quote)) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return out + (text.size() > longest_quote ? "...'" : "'");
}

std::vector<std::string> pieces_of(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    pieces.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

}  // namespace kernkeep::inline v1
