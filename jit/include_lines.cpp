#include "jit/include_lines.hpp"

#include <algorithm>
#include <optional>

namespace kernkeep::inline v1::jit {
namespace {

constexpr auto npos = std::string_view::npos;

std::string without_splices(std::string_view text) {
  std::string joined;
  for (std::size_t slash = text.find('\\'); slash != npos; slash = text.find('\\')) {
    joined.append(text.substr(0, slash));
    text.remove_prefix(slash + 1);
    std::size_t splice = text.starts_with('\r') ? 1 : 0;
    if (text.substr(splice).starts_with('\n')) ++splice;
    if (splice == 0) joined.push_back('\\');
    text.remove_prefix(splice);
  }
  return joined.append(text);
}

class Cursor {
 public:
  explicit Cursor(std::string_view text) noexcept : rest_(text) {}

  bool done() const noexcept { return rest_.empty(); }

  bool take(char c) noexcept {
    skip_blanks();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() noexcept {
    skip_blanks();
    const auto in_word = [](char c) {
      return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    return advance(
        static_cast<std::size_t>(std::ranges::find_if_not(rest_, in_word) - rest_.begin()));
  }

  std::optional<Include> file_name() {
    const bool quoted = take('"');
    if (!quoted && !take('<')) return std::nullopt;
    const std::string_view name = advance(rest_.find_first_of(quoted ? "\"\r\n" : ">\r\n"));
    if (!take(quoted ? '"' : '>')) return std::nullopt;
    return Include{std::string(name), quoted};
  }

  /// Passes over what is neither a word nor a directive: a comment, a string, or one character.
  void skip_other() noexcept {
    if (rest_.starts_with("//")) {
      advance(rest_.find_first_of("\r\n"));
    } else if (rest_.starts_with("'\"'") || rest_.starts_with("'\\\"'")) {
      advance(3);
    } else if (advance(1) == "\"") {
      advance(rest_.find_first_of("\"\\\r\n"));
      while (advance(1) == "\\") advance(rest_.find_first_of("\"\\\r\n", 1));
    }
  }

 private:
  std::string_view advance(std::size_t count) noexcept {
    const std::string_view passed = rest_.substr(0, count);
    rest_.remove_prefix(passed.size());
    return passed;
  }

  void skip_blanks() noexcept {
    for (;;) {
      advance(rest_.find_first_not_of(" \t\f\v"));
      if (!rest_.starts_with("/*")) return;
      advance(rest_.find("*/", 2));
      advance(2);
    }
  }

  std::string_view rest_;
};

void read_operand(Cursor& cursor, IncludeLines& lines) {
  if (const auto name = cursor.file_name()) {
    lines.direct.push_back(*name);
  } else {
    lines.computed = true;
  }
}

void read_directive(Cursor& cursor, IncludeLines& lines) {
  const std::string_view directive = cursor.word();
  if (directive == "include" || directive == "embed") read_operand(cursor, lines);
  if (directive != "define") return;
  cursor.word();
  if (const auto name = cursor.file_name()) lines.defined.push_back(*name);
}

}  // namespace

IncludeLines scan_includes(std::string_view text) {
  const std::string joined = without_splices(text);
  IncludeLines lines;
  for (Cursor cursor(joined); !cursor.done();) {
    if (cursor.take('#')) {
      read_directive(cursor, lines);
    } else if (const std::string_view word = cursor.word(); word.empty()) {
      cursor.skip_other();
    } else if (word == "__has_include" && cursor.take('(')) {
      read_operand(cursor, lines);
    }
  }
  return lines;
}

}  // namespace kernkeep::inline v1::jit
