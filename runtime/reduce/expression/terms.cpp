#include "reduce/expression/terms.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/array/refuse.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using enum DType;
using Integer = __int128_t;

constexpr int max_whole_exponent = 64;

enum class Kind : std::uint8_t { arithmetic, bitwise, comparison, real, test, choice };

struct Operation {
  std::string_view spelling;
  std::string_view in_kernel;
  Kind kind;
  std::size_t operands;
};

constexpr auto operators = std::to_array<Operation>({
    {"+", "add", Kind::arithmetic, 2},
    {"-", "subtract", Kind::arithmetic, 2},
    {"*", "multiply", Kind::arithmetic, 2},
    {"&", "bitwise_and", Kind::bitwise, 2},
    {"|", "bitwise_or", Kind::bitwise, 2},
    {"^", "bitwise_xor", Kind::bitwise, 2},
    {"<", "less", Kind::comparison, 2},
    {"<=", "less_equal", Kind::comparison, 2},
    {">", "greater", Kind::comparison, 2},
    {">=", "greater_equal", Kind::comparison, 2},
    {"==", "equal", Kind::comparison, 2},
    {"!=", "not_equal", Kind::comparison, 2},
});

constexpr auto functions = std::to_array<Operation>({
    {"abs", "absolute", Kind::arithmetic, 1},
    {"minimum", "minimum", Kind::arithmetic, 2},
    {"maximum", "maximum", Kind::arithmetic, 2},
    {"sqrt", "square_root", Kind::real, 1},
    {"exp", "exponential", Kind::real, 1},
    {"log", "logarithm", Kind::real, 1},
    {"sin", "sine", Kind::real, 1},
    {"cos", "cosine", Kind::real, 1},
    {"tanh", "hyperbolic_tangent", Kind::real, 1},
    {"isnan", "nan_test", Kind::test, 1},
    {"isfinite", "finite_test", Kind::test, 1},
    {"where", "where", Kind::choice, 3},
});

[[noreturn]] void refuse_type(std::string_view symbol, DType type) {
  throw Error(ErrorCode::unsupported_type,
              fmt::format("'{}' does not take {}", symbol, name_of(type)));
}

std::optional<double> literal_value(const Operand& operand) {
  if (const auto* whole = std::get_if<Integer>(&operand)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&operand)) return *real;
  return std::nullopt;
}

Integer checked_literal(Integer value) {
  if (holds_value(int64, value) || holds_value(uint64, value)) return value;
  refuse("an integer literal does not fit 64 bits");
}

Integer times(Integer a, Integer b) {
  Integer product = 0;
  return checked_literal(__builtin_mul_overflow(a, b, &product) ? Integer{1} << 64 : product);
}

/// The type that an operand has alone.
DType own_type(const Operand& operand) {
  if (const auto* term = std::get_if<Term>(&operand)) return term->type;
  if (const auto* whole = std::get_if<Integer>(&operand)) {
    return holds_value(int64, *whole) ? int64 : uint64;
  }
  return float64;
}

DType common_type(const Operand& a, const Operand& b) {
  const bool a_typed = std::holds_alternative<Term>(a);
  if (a_typed == std::holds_alternative<Term>(b)) return promote(own_type(a), own_type(b));
  const DType typed = own_type(a_typed ? a : b);
  const DType literal = own_type(a_typed ? b : a);
  const bool adopts = is_float(typed) || (is_integer(typed) && !is_float(literal));
  return adopts ? typed : literal;
}

Term cast_term(const Term& term, DType type) {
  if (term.type == type) return term;
  return {type, fmt::format("cast<{}>({})", word_of(type), term.text)};
}

Term as(const Operand& operand, DType type) {
  if (const auto* term = std::get_if<Term>(&operand)) return cast_term(*term, type);
  std::uint64_t bits = 0;
  if (is_float(type)) {
    bits = std::bit_cast<std::uint64_t>(*literal_value(operand));
  } else if (const Integer whole = std::get<Integer>(operand); holds_value(type, whole)) {
    bits = static_cast<std::uint64_t>(whole);
  } else {
    refuse(fmt::format("the literal {} does not fit {}", whole, name_of(type)));
  }
  return {type, fmt::format("literal<{}>({:#x}ULL)", word_of(type), bits)};
}

Term alone(const Operand& operand) { return as(operand, own_type(operand)); }

/// The cast rounds each step of float16 arithmetic, and brings a sum of bools back to 1.
Term apply(DType result, std::string_view operation, std::initializer_list<Term> operands) {
  std::string list;
  for (const Term& operand : operands) list += (list.empty() ? "" : ", ") + operand.text;
  return {result, fmt::format("cast<{}>({}({}))", word_of(result), operation, list)};
}

/// Integers compare by value, even where no type holds both.
Term compare(std::string_view operation, const Operand& left, const Operand& right) {
  const DType type = common_type(left, right);
  const auto fits = [&](const Operand& operand) {
    const auto* whole = std::get_if<Integer>(&operand);
    return !is_float(type) && (!whole || holds_value(type, *whole));
  };
  if (is_float(own_type(left)) || is_float(own_type(right)) || (fits(left) && fits(right))) {
    return apply(boolean, operation, {as(left, type), as(right, type)});
  }
  const auto widest = [](const Operand& operand) {
    return as(operand, own_type(operand) == uint64 ? uint64 : int64);
  };
  return apply(boolean, operation, {widest(left), widest(right)});
}

Term raise(const Operand& base, const Operand& exponent) {
  const DType type = common_type(base, exponent);
  const std::optional<double> literal = literal_value(exponent);
  if (!is_float(type) && !(literal >= 0 && literal <= max_whole_exponent)) {
    refuse(
        fmt::format("an integer takes only a literal exponent from 0 to {}", max_whole_exponent));
  }
  if (!is_float(type) || literal == 2) {
    return apply(type, fmt::format("whole_power<{}>", static_cast<int>(*literal)),
                 {as(base, type)});
  }
  if (literal == 0.5) return apply(type, "square_root", {as(base, type)});
  return apply(type, "power", {as(base, type), as(exponent, type)});
}

Term apply_operation(const Operation& operation, std::span<const Operand> operands) {
  const std::string_view name = operation.in_kernel;
  const Operand& first = operands.front();
  const Operand& last = operands.back();
  if (operation.kind == Kind::comparison) return compare(name, first, last);
  if (operation.kind == Kind::test) return apply(boolean, name, {alone(first)});
  if (operation.kind == Kind::real) {
    const DType type = promote(own_type(first), float16);
    return apply(type, name, {as(first, type)});
  }
  if (operation.kind == Kind::choice) {
    const DType type = common_type(operands[1], last);
    return apply(type, name,
                 {cast_term(alone(first), boolean), as(operands[1], type), as(last, type)});
  }
  const DType type = common_type(first, last);
  if (operation.kind == Kind::bitwise ? is_float(type) : type == boolean && name == "subtract") {
    refuse_type(operation.spelling, type);
  }
  if (operands.size() == 1) return apply(type, name, {as(first, type)});
  return apply(type, name, {as(first, type), as(last, type)});
}

/// Arithmetic on two literals is Python's, and gives a literal.
std::optional<Operand> fold(std::string_view symbol, const Operand& left, const Operand& right) {
  const auto* a = std::get_if<Integer>(&left);
  const auto* b = std::get_if<Integer>(&right);
  if (a && b) {
    if (symbol == "+") return checked_literal(*a + *b);
    if (symbol == "-") return checked_literal(*a - *b);
    if (symbol == "*") return times(*a, *b);
    if (symbol == "**" && *b >= 0 && *b <= max_whole_exponent) {
      Integer product = 1;
      for (Integer i = 0; i < *b; ++i) product = times(product, *a);
      return product;
    }
  }
  const std::optional<double> x = literal_value(left);
  const std::optional<double> y = literal_value(right);
  if (!x || !y) return std::nullopt;
  if (symbol == "+") return *x + *y;
  if (symbol == "-") return *x - *y;
  if (symbol == "*") return *x * *y;
  if (symbol == "/") return *x / *y;
  if (symbol == "**") return std::pow(*x, *y);
  return std::nullopt;
}

/// The functions, and then the types.
std::vector<std::string_view> callable_names() {
  std::vector<std::string_view> names;
  names.reserve(functions.size() + dtypes().size());
  for (const Operation& function : functions) names.push_back(function.spelling);
  for (const DTypeInfo& type : dtypes()) names.push_back(type.name);
  return names;
}

}  // namespace

Operand apply_unary(char symbol, const Operand& operand) {
  if (symbol == '+') return operand;
  if (const auto* whole = std::get_if<Integer>(&operand)) {
    return checked_literal(symbol == '-' ? -*whole : ~*whole);
  }
  const DType type = own_type(operand);
  if (symbol == '-' ? type == boolean : is_float(type)) refuse_type({&symbol, 1}, type);
  if (const auto* real = std::get_if<double>(&operand)) return -*real;
  if (symbol == '-') return apply(type, "negative", {alone(operand)});
  return apply(type, type == boolean ? "logical_not" : "invert", {alone(operand)});
}

Operand apply_binary(std::string_view symbol, const Operand& left, const Operand& right) {
  if (auto folded = fold(symbol, left, right)) return *folded;
  if (symbol == "**") return raise(left, right);
  if (symbol == "/") {
    const DType common = common_type(left, right);
    const DType type = is_float(common) ? common : float64;
    return apply(type, "divide", {as(left, type), as(right, type)});
  }
  return apply_operation(*std::ranges::find(operators, symbol, &Operation::spelling),
                         std::array{left, right});
}

bool is_cast(std::string_view name) {
  return find_name(name, callable_names()) >= functions.size();
}

Operand apply_function(std::string_view name, std::span<const Operand> arguments) {
  const std::vector<std::string_view> names = callable_names();
  const std::size_t which = choose_name(name, names, "function");
  const bool casts = which >= functions.size();
  const std::size_t wanted = casts ? 1 : functions[which].operands;
  if (arguments.size() != wanted) {
    refuse(fmt::format("{} takes {} argument{}, not {}", names[which], wanted,
                       wanted == 1 ? "" : "s", arguments.size()));
  }
  if (casts) return cast_term(alone(arguments[0]), dtypes()[which - functions.size()].type);
  return apply_operation(functions[which], arguments);
}

}  // namespace kernkeep::inline v1::engine
