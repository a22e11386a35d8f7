#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "kernkeep/dtype.hpp"

// Gives the parts of an expression their types, by NumPy 2's rules, and spells them as calls into
// kernels/formula.hpp. What NumPy would refuse throws Error.
namespace kernkeep::inline v1::engine {

struct Term {
  DType type;
  std::string text;
};

/// A literal number has no type of its own: it takes that of the other operand.
using Operand = std::variant<Term, __int128_t, double>;

Operand apply_unary(char symbol, const Operand& operand);
Operand apply_binary(std::string_view symbol, const Operand& left, const Operand& right);
/// Whether a function of this name is a cast.
bool is_cast(std::string_view name);
/// A function, or a cast by the name of its type.
Operand apply_function(std::string_view name, std::span<const Operand> arguments);

}  // namespace kernkeep::inline v1::engine
