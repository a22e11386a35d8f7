#include "reduce/oracle/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace kernkeep::test {
namespace {

using enum DType;

Term map(std::string text, DType type, const Term& over, const auto& value_at) {
  Term term{std::move(text), type, Numbers(over.values.size())};
  for (std::size_t i = 0; i < term.values.size(); ++i) term.values[i] = value_at(i);
  return term;
}

/// Converted without a word in the text, as an operand is.
Term as(const Term& a, DType type) {
  return map(a.text, type, a, [&](auto i) { return convert(a.values[i], a.type, type); });
}

/// A number that takes the type of `other` if that is of its kind or a higher one.
Term literal_beside(Random& random, const Term& other) {
  const bool whole = random.chance(0.6);
  const double value = static_cast<double>(random.between(0, 100)) + (whole ? 0 : 0.1);
  DType type = other.type;
  if (!is_float(type) && !whole) type = float64;
  if (type == boolean) type = int64;
  return map(fmt::format("{}", value), type, other,
             [&](auto) { return convert(value, float64, type); });
}

Number calculate(char op, Number a, Number b, DType type) {
  if (is_float(type)) {  // Rounding twice is harmless for these, from float64 to a narrower float.
    const auto [x, y] = std::pair<double, double>(a, b);
    const double results[] = {x + y, x - y, x * y, x / y};
    return round_to(results[std::string_view("+-*/").find(op)], type);
  }
  const auto [x, y] = std::pair(bits_of(a), bits_of(b));
  const std::uint64_t sum = type == boolean ? x | y : x + y;
  const std::uint64_t results[] = {sum, x - y, x * y, x & y, x | y, x ^ y};
  return wrap(results[std::string_view("+-*&|^").find(op)], type);
}

Term arithmetic(Random& random, const Term& a, const Term& b) {
  DType type = promote(a.type, b.type);
  std::string_view ops = is_float(type) ? "++--**/" : "++--**/&|^";
  if (type == boolean) ops = "+*&|^";
  const char op = random.pick(ops);
  if (op == '/' && !is_float(type)) type = float64;
  const Term x = as(a, type);
  const Term y = as(b, type);
  return map(fmt::format("({} {} {})", a.text, op, b.text), type, a,
             [&](auto i) { return calculate(op, x.values[i], y.values[i], type); });
}

Term comparison(Random& random, Term a, Term b) {
  if (is_float(a.type) ||
      is_float(b.type)) {  // Integers are compared exactly, whatever their types.
    const DType type = promote(a.type, b.type);
    a = as(a, type);
    b = as(b, type);
  }
  constexpr std::array ops{"<", "<=", ">", ">=", "==", "!="};
  const Index op = random.between(0, 5);
  return map(fmt::format("({} {} {})", a.text, ops[op], b.text), boolean, a, [&](auto i) {
    const auto [x, y] = std::pair(a.values[i], b.values[i]);
    return std::array{(x < y), x <= y, (x > y), x >= y, x == y, x != y}[op];
  });
}

Term choice(Random& random, const Term& condition, Term a, Term b) {
  const DType type = promote(a.type, b.type);
  a = as(a, type);
  b = as(b, type);
  if (random.chance(0.5)) {
    return map(fmt::format("where({}, {}, {})", condition.text, a.text, b.text), type, a,
               [&](auto i) { return (condition.values[i] != 0 ? a : b).values[i]; });
  }
  const bool least = random.chance(0.5);
  const auto text = fmt::format("{}({}, {})", least ? "minimum" : "maximum", a.text, b.text);
  return map(text, type, a, [&](auto i) -> Number {
    const auto [x, y] = std::pair(a.values[i], b.values[i]);
    if (std::isunordered(x, y)) return nan;
    return below(x, y) == least ? x : y;
  });
}

Term unary(Random& random, const Term& a) {
  const auto call = [&](std::string_view name, DType type, const auto& function) {
    return map(fmt::format("{}({})", name, a.text), type, a,
               [&](auto i) { return function(a.values[i]); });
  };
  const auto fit = [&](Number x) { return convert(x, a.type, a.type); };
  switch (random.between(0, 7)) {
    case 0:
      return call("abs", a.type, [&](Number x) { return fit(std::abs(x)); });
    case 1:
      if (a.type != boolean) return call("-", a.type, [&](Number x) { return fit(-x); });
      [[fallthrough]];
    case 2:
      if (is_float(a.type)) return call("isnan", boolean, [](Number x) { return std::isnan(x); });
      return call("~", a.type, [&](Number x) { return wrap(~bits_of(x), a.type); });
    case 3:
      return call("isfinite", boolean, [](Number x) { return std::isfinite(x); });
    case 4: {
      const DType type = promote(a.type, float16);
      return call("sqrt", type,
                  [&](Number x) { return round_to(std::sqrt(static_cast<double>(x)), type); });
    }
    default:
      const DType type = random.pick(all_types);
      return call(name_of(type), type, [&](Number x) { return convert(x, a.type, type); });
  }
}

}  // namespace

Term draw_term(Random& random, std::span<const Term> names, int depth) {
  if (depth == 0) return random.pick(names);
  Term a = draw_term(random, names, depth - 1);
  if (random.chance(0.25)) return unary(random, a);
  Term b = random.chance(0.2) ? literal_beside(random, a) : draw_term(random, names, depth - 1);
  if (random.chance(0.5)) std::swap(a, b);
  if (random.chance(0.65)) return arithmetic(random, a, b);
  if (random.chance(0.3)) return comparison(random, a, b);
  const Term& left = random.pick(names);
  const Term& right = random.pick(names);
  return choice(random, comparison(random, left, right), a, b);
}

}  // namespace kernkeep::test
