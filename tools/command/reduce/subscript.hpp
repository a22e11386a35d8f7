#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "kernkeep/view.hpp"

namespace kernkeep::inline v1::command {

/// What stands between the brackets of NumPy's basic indexing, such as "0, ..., ::2".
class Subscript {
 public:
  /// Throws a UsageError that names `option`.
  Subscript(std::string_view text, std::string_view option);

  /// Throws Error if `view` has too few axes or an index is out of range.
  View apply(View view) const;
  /// The items of `axes`, one for each axis of a view that `apply` accepts, whose axes it keeps.
  Dims kept(const Dims& axes) const;

 private:
  struct Ellipsis {};

  std::vector<std::variant<std::int64_t, Slice, Ellipsis>> items_;
  std::size_t axes_ = 0;  // The items that are not an ellipsis.
};

}  // namespace kernkeep::inline v1::command
