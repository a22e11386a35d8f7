#include "command/cli/notation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cachekey/text.hpp"

namespace kernkeep::inline v1::command {
namespace {

template <class Number>
std::optional<Number> number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return number_in<Number>(text);
}

}  // namespace

UsageError expected(std::string_view what, std::string_view text, std::string_view option) {
  return UsageError{fmt::format("{}: expected {}, not {}", option, what, quote(text))};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
  }
  return parts;
}

List parse_list(const std::vector<std::string>& texts, std::string_view option) {
  List list{.explicit_list = texts.size() > 1};
  for (const std::string& typed : texts) {
    std::string_view text = trim(typed);
    if ((text.starts_with('(') && text.ends_with(')')) ||
        (text.starts_with('[') && text.ends_with(']'))) {
      list.explicit_list = true;
      text = trim(text.substr(1, text.size() - 2));
      if (text.empty()) continue;
    }
    if (text.find(',') != std::string_view::npos) list.explicit_list = true;
    if (text.ends_with(',')) text.remove_suffix(1);
    for (const std::string_view item : split(text, ',')) {
      if (item.empty()) throw expected("a value, or a list with no empty item", typed, option);
      list.items.emplace_back(item);
    }
  }
  return list;
}

std::int64_t parse_integer(std::string_view text, std::string_view option) {
  if (const auto value = number<std::int64_t>(text)) return *value;
  throw expected("a 64-bit integer", text, option);
}

double parse_real(std::string_view text, std::string_view option) {
  if (const auto value = number<double>(text)) return *value;
  throw expected("a number", text, option);
}

decltype(Options::fill) parse_scalar(std::string_view text, std::string_view option) {
  constexpr std::string_view truths[] = {"false", "true"};
  if (const auto value = find_name(text, truths)) return static_cast<std::int64_t>(*value);
  if (const auto value = number<std::int64_t>(text)) return *value;
  if (const auto value = number<std::uint64_t>(text)) return *value;
  return parse_real(text, option);
}

std::chrono::seconds parse_duration(std::string_view text, std::string_view option) {
  constexpr std::string_view units[] = {
      "s",    "sec",   "second", "seconds", "m",   "min",  "minute", "minutes", "h",    "hr",
      "hour", "hours", "d",      "d",       "day", "days", "w",      "wk",      "week", "weeks"};
  constexpr double seconds_in[] = {1, 60, 3600, 86400, 604800};
  const std::size_t end = std::min(text.find_first_not_of("0123456789. "), text.size());
  const auto count = number<double>(text.substr(0, end));
  const auto unit = find_name(text.substr(end), units);
  // "6M" may well mean months, and read as minutes it would empty the cache.
  if (!count || !unit || *count > 1e9 || trim(text.substr(end)) == "M") {
    throw expected("a time such as 90min, 12h, 30d or 2w", text, option);
  }
  return std::chrono::seconds(static_cast<std::int64_t>(*count * seconds_in[*unit / 4]));
}

}  // namespace kernkeep::inline v1::command
