#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "command/cli/failure.hpp"
#include "kernkeep/reduce.hpp"

// The values of options, as people who know Python type them. Each parser throws a UsageError that
// names `option`.
namespace kernkeep::inline v1::command {

/// Such as "--axis: expected a number, not 'x'".
UsageError expected(std::string_view what, std::string_view text, std::string_view option);

/// The parts of `text`, without their blanks.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The items of "0,2", "0, 2,", "(0, 2)" or "[0, 2]", without their blanks.
struct List {
  std::vector<std::string> items;
  /// Whether a comma or brackets say that even a single item is a list.
  bool explicit_list = false;
};

/// The lists given by each use of one option, joined.
List parse_list(const std::vector<std::string>& texts, std::string_view option);

std::int64_t parse_integer(std::string_view text, std::string_view option);
/// Any floating-point number, "nan" and "inf" included.
double parse_real(std::string_view text, std::string_view option);
/// Keeps an integer exact, which a double would not.
decltype(Options::fill) parse_scalar(std::string_view text, std::string_view option);
/// A number and a unit, such as "30d" or "1.5 hours".
std::chrono::seconds parse_duration(std::string_view text, std::string_view option);

}  // namespace kernkeep::inline v1::command
