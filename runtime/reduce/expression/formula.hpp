#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/dtype.hpp"

namespace kernkeep::inline v1::engine {

inline constexpr std::size_t max_formula_views = 32;

/// An expression as statements of a kernel. None of the user's names is in those.
struct Formula {
  DType type;
  /// They return the values at `access`, and call the views `x0`, `x1` and so on, in the order
  /// of their first use.
  std::string statements;
  /// Which of the user's views each of those is.
  std::vector<std::size_t> views;
  /// The expression with the fewest brackets, and with those names for its views.
  std::string spelling;
  /// Of the spelling.
  Key digest;
  /// If the whole expression is a cast, the spelling of what is cast.
  std::string cast_operand;
  /// The user's names for `views`, if there were several to choose from. They tell `x - y` from `y
  /// - x`.
  std::vector<std::string> names{};
};

using NamedTypes = std::vector<std::pair<std::string, DType>>;

/// Throws Error, with the column of the mistake.
Formula parse_formula(std::string_view text, const NamedTypes& views);

}  // namespace kernkeep::inline v1::engine
