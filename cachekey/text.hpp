#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cachekey/spelling.hpp"
#include "kernkeep/error.hpp"

// Taking texts apart, and putting messages together.
namespace kernkeep::inline v1 {

/// Removes the text up to the first `separator`, and that too. Gives the former.
inline std::string_view take_piece(std::string_view& text, char separator) noexcept {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

/// Nothing unless all of `text` is one decimal number that the type can hold.
template <class Number>
std::optional<Number> number_in(std::string_view text) noexcept {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// `text` less the blanks around it, and then less one pair of quotes, as env files leave them.
inline std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() >= 2 && text.front() == text.back() &&
                      (text.front() == '"' || text.front() == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// Adds those of `lines` that it does not have yet.
inline void add_new(std::vector<std::string>& to, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (std::ranges::count(to, line) == 0) to.push_back(line);
  }
}

template <class... Values>
Error bad_input(fmt::format_string<Values...> message, Values&&... values) {
  return {ErrorCode::invalid_argument, fmt::format(message, std::forward<Values>(values)...)};
}

template <class... Values>
Error io_error(fmt::format_string<Values...> message, Values&&... values) {
  return {ErrorCode::io, fmt::format(message, std::forward<Values>(values)...)};
}

}  // namespace kernkeep::inline v1
