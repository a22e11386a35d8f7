#pragma once

// Random expressions, evaluated by NumPy 2's rules as they are drawn.

#include <span>
#include <string>

#include "reduce/oracle/random.hpp"

namespace kernkeep::test {

/// Part of an expression, with its value at every element.
struct Term {
  std::string text;
  DType type;
  Numbers values;
};

/// A formula over `names`, `depth` operations deep. It uses only operations that are exact or
/// correctly rounded, so its values have no tolerance.
Term draw_term(Random& random, std::span<const Term> names, int depth);

}  // namespace kernkeep::test
