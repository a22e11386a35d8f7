#include "reduce/expression/formula.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "cachekey/spelling.hpp"
#include "reduce/array/refuse.hpp"
#include "reduce/expression/terms.hpp"

namespace kernkeep::inline v1::engine {
namespace {

constexpr int max_terms = 1000;
constexpr int max_nesting = 64;

struct Infix {
  std::string_view symbol;
  int precedence;
};

// Python's, loosest first. A symbol stands before any that it begins with.
constexpr int comparison_precedence = 1;
constexpr auto infixes = std::to_array<Infix>({
    {"<=", comparison_precedence},
    {">=", comparison_precedence},
    {"==", comparison_precedence},
    {"!=", comparison_precedence},
    {"<", comparison_precedence},
    {">", comparison_precedence},
    {"|", 2},
    {"^", 3},
    {"&", 4},
    {"+", 5},
    {"-", 5},
    {"*", 6},
    {"/", 6},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Letters beyond ASCII count too.
bool is_name_part(char c) {
  const int lower = c | 0x20;
  return (lower >= 'a' && lower <= 'z') || c == '_' || is_digit(c) || (c & 0x80) != 0;
}

/// Writes an expression out again from its operands and operators, which it takes in postfix order.
class Speller {
 public:
  void leaf(std::string_view text) { stack_.push_back({std::string(text), atom}); }

  void unary(char sign) { stack_.push_back({sign + pop(prefix), prefix}); }

  void binary(const Infix& infix) {
    const std::string right = pop(infix.precedence + 1);
    const std::string left = pop(std::max(infix.precedence, comparison_precedence + 1));
    stack_.push_back({fmt::format("{} {} {}", left, infix.symbol, right), infix.precedence});
  }

  void power() {
    const std::string exponent = pop(prefix);
    stack_.push_back({pop(atom) + " ** " + exponent, prefix});
  }

  void call(std::string_view name, std::size_t arguments) {
    std::string list = pop();
    while (--arguments > 0) list.insert(0, pop() + ", ");
    leaf(fmt::format("{}({})", name, list));
    if (is_cast(name)) stack_.back().cast_operand = list;
  }

  /// What the last operand casts, if it is a cast.
  const std::string& cast_operand() const { return stack_.back().cast_operand; }

  /// The last operand, in brackets if it binds more loosely than this.
  std::string pop(int precedence = comparison_precedence) {
    const Part part = std::move(stack_.back());
    stack_.pop_back();
    return part.precedence < precedence ? "(" + part.text + ")" : part.text;
  }

 private:
  static constexpr int prefix = infixes.back().precedence + 1;
  static constexpr int atom = prefix + 1;

  struct Part {
    std::string text;
    int precedence;
    std::string cast_operand{};
  };
  std::vector<Part> stack_;
};

class Parser {
 public:
  Parser(std::string_view text, const NamedTypes& views) : rest_(text), views_(views) {}

  Formula parse() {
    const Operand whole = expression();
    if (peek() != '\0' || !rest_.empty()) unexpected("an operator");
    if (used_.empty()) refuse("it uses none of the views");
    const Term& term = std::get<Term>(whole);
    const std::string cast_operand = speller_.cast_operand();
    const std::string spelling = speller_.pop();
    return {term.type,
            fmt::format("{}return {};\n", statements_, term.text),
            used_,
            spelling,
            Key::of(spelling),
            cast_operand};
  }

  std::size_t unread() const { return rest_.size(); }

 private:
  char peek() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool accept(std::string_view symbol) {
    peek();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    refuse(fmt::format("expected {}, not {}", wanted, rest_.empty() ? "the end" : quote(rest_)));
  }

  /// Counts a term and gives it a variable, which equal terms share. Written as one nested call or
  /// type, a formula would take time and memory to compile in the square of its length.
  Operand step(Operand operand) {
    if (++terms_ > max_terms) refuse(fmt::format("it has more than {} terms", max_terms));
    const auto* term = std::get_if<Term>(&operand);
    if (!term) return operand;
    const auto [variable, is_new] = variables_.emplace(term->text, variables_.size());
    const std::string name = fmt::format("t{}", variable->second);
    if (is_new) statements_ += fmt::format("const auto {} = {};\n", name, term->text);
    return Term{term->type, name};
  }

  /// An operator or an opening bracket, whose last operand is still being read.
  struct Pending {
    enum class Kind : std::uint8_t { infix, sign, power, bracket, call };
    Kind kind;
    const Infix* infix = nullptr;
    std::string_view text{};  ///< The sign, or the function's name.
    std::size_t arguments = 1;
  };
  using enum Pending::Kind;

  /// With lists of its own in place of recursion, which would overflow a small stack.
  Operand expression() {
    read_operand();
    while (read_operator()) read_operand();
    return pop_operand();
  }

  /// Reads up to the end of the next name or number.
  void read_operand() {
    for (;;) {
      if (const char next = peek(); next == '-' || next == '+' || next == '~') {
        open({.kind = sign, .text = take(1)});
      } else if (accept("(")) {
        open({bracket});
      } else if (is_digit(next) || next == '.') {
        operands_.push_back(step(number()));
        return;
      } else {
        const auto name = take(std::ranges::find_if_not(rest_, is_name_part) - rest_.begin());
        if (name.empty()) unexpected("a name, a number or '('");
        if (!accept("(")) {
          operands_.push_back(step(view(name)));
          return;
        }
        open({.kind = call, .text = name});
      }
    }
  }

  /// Reads any closing brackets, and then an operator or a comma. False where there is none.
  bool read_operator() {
    for (;; close()) {
      if (accept("**")) {
        open({power});
        return true;
      }
      while (awaits(sign) || awaits(power)) close();
      if (read_infix()) return true;
      while (awaits(infix)) close();
      if (pending_.empty()) return false;
      if (awaits(call) && accept(",")) {
        ++pending_.back().arguments;
        return true;
      }
      if (!accept(")")) unexpected(awaits(call) ? "',' or ')'" : "')'");
    }
  }

  bool read_infix() {
    const auto* next = std::ranges::find_if(
        infixes, [&](const Infix& each) { return rest_.starts_with(each.symbol); });
    if (next == infixes.end()) return false;
    while (awaits(infix) && pending_.back().infix->precedence >= next->precedence) {
      const bool chained = pending_.back().infix->precedence == comparison_precedence;
      close();
      if (chained) refuse("comparisons do not chain: write (a < b) & (b < c)");
    }
    accept(next->symbol);
    open({infix, next});
    return true;
  }

  bool awaits(Pending::Kind kind) const {
    return !pending_.empty() && pending_.back().kind == kind;
  }

  void open(const Pending& pending) {
    if (pending.kind != infix && ++nesting_ > max_nesting) {
      refuse(fmt::format("it nests over {} levels", max_nesting));
    }
    pending_.push_back(pending);
  }

  /// Applies the innermost Pending to the last operands.
  void close() {
    const Pending last = pending_.back();
    pending_.pop_back();
    if (last.kind != infix) --nesting_;
    if (last.kind == bracket) return;
    std::vector<Operand> operands(last.kind == infix || last.kind == power ? 2 : last.arguments);
    for (std::size_t i = operands.size(); i-- > 0;) operands[i] = pop_operand();
    operands_.push_back(step(apply(last, operands)));
  }

  Operand apply(const Pending& pending, const std::vector<Operand>& operands) {
    if (pending.kind == sign) {
      speller_.unary(pending.text.front());
      return apply_unary(pending.text.front(), operands[0]);
    }
    if (pending.kind == call) {
      speller_.call(pending.text, operands.size());
      return apply_function(pending.text, operands);
    }
    if (pending.kind == power) {
      speller_.power();
      return apply_binary("**", operands[0], operands[1]);
    }
    speller_.binary(*pending.infix);
    return apply_binary(pending.infix->symbol, operands[0], operands[1]);
  }

  Operand pop_operand() {
    Operand last = std::move(operands_.back());
    operands_.pop_back();
    return last;
  }

  std::string_view take(std::size_t count) {
    const std::string_view first = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return first;
  }

  Operand number() {
    double real = 0;
    std::uint64_t whole = 0;
    const char* const end = rest_.end();
    const auto as_real = std::from_chars(rest_.begin(), end, real);
    const auto as_whole = std::from_chars(rest_.begin(), end, whole);
    const bool is_whole = as_whole.ptr == as_real.ptr;
    if ((is_whole ? as_whole : as_real).ec != std::errc{})
      unexpected("a number of at most 64 bits");
    speller_.leaf({rest_.begin(), as_real.ptr});
    rest_ = {as_real.ptr, end};
    return is_whole ? Operand(__int128_t{whole}) : Operand(real);
  }

  Term view(std::string_view name) {
    const auto found = std::ranges::find(views_, name, &NamedTypes::value_type::first);
    if (found == views_.end()) refuse(fmt::format("no view is named {}", quote(name)));
    const auto given = static_cast<std::size_t>(found - views_.begin());
    const auto number = std::ranges::find(used_, given) - used_.begin();
    if (number == std::ssize(used_)) used_.push_back(given);
    speller_.leaf(fmt::format("x{}", number));
    return {found->second, fmt::format("read<x{}>(access)", number)};
  }

  std::string_view rest_;
  const NamedTypes& views_;
  std::vector<std::size_t> used_;
  std::map<std::string, std::size_t> variables_;
  std::string statements_;
  Speller speller_;
  std::vector<Pending> pending_;
  std::vector<Operand> operands_;
  int terms_ = 0;
  int nesting_ = 0;
};

void check_names(const NamedTypes& views) {
  if (views.size() > max_formula_views) {
    refuse(fmt::format("an expression takes at most {} views", max_formula_views));
  }
  for (const auto& [name, type] : views) {
    if (name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_name_part)) {
      refuse(fmt::format("{} cannot name a view: use letters, digits and '_'", quote(name)));
    }
    if (std::ranges::count(views, name, &NamedTypes::value_type::first) > 1) {
      refuse(fmt::format("two views are named {}", quote(name)));
    }
  }
}

}  // namespace

Formula parse_formula(std::string_view text, const NamedTypes& views) {
  check_names(views);
  Parser parser(text, views);
  try {
    Formula formula = parser.parse();
    if (views.size() == 1) return formula;
    for (const std::size_t used : formula.views) formula.names.push_back(views[used].first);
    return formula;
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("expression {}, at column {}: {}", quote(text),
                                          text.size() - parser.unread() + 1, error.summary()));
  }
}

}  // namespace kernkeep::inline v1::engine
