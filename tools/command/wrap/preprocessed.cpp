#include "command/wrap/preprocessed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cachekey/text.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/plan.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_of_identifier(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Several times as fast as `find`, on megabytes of source.
bool mentions(std::string_view text, std::string_view word) {
  return ::memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

/// A name from a line marker, where it is spelled as a string of C.
std::string unescaped(std::string_view spelled) {
  std::string name;
  for (std::size_t i = 0; i < spelled.size(); ++i) {
    if (spelled[i] != '\\' || i + 1 == spelled.size()) {
      name += spelled[i];
      continue;
    }
    ++i;
    if (is_digit(spelled[i])) {
      name += static_cast<char>(std::stoi(std::string(spelled.substr(i, 3)), nullptr, 8));
      i += 2;
    } else {
      name += spelled[i] == 't' ? '\t' : spelled[i];
    }
  }
  return name;
}

/// The function that an unindented line begins to define, if it is not static.
std::string_view function_in(std::string_view line) {
  if (line.empty() || !is_of_identifier(line.front()) || line.back() == ';' ||
      is_one_of(line, {"static*", "typedef*"})) {
    return {};
  }
  line = line.substr(0, line.find_first_of("={"));
  for (std::size_t end = line.find('('); end != npos; end = line.find('(', end + 1)) {
    std::size_t start = end;
    while (start > 0 && is_of_identifier(line[start - 1])) --start;
    const std::string_view name = line.substr(start, end - start);
    if (!is_one_of(name, {"", "__*", "for", "if", "while", "switch"})) return name;
  }
  return {};
}

/// Whether `rest` is what follows the name of the file in the expansion of glibc's `assert`.
bool ends_assertion(std::string_view rest) {
  const std::size_t after_line = std::min(rest.find_first_not_of("0123456789, "), rest.size());
  return rest.substr(after_line).starts_with("__extension__ __PRETTY_FUNCTION__");
}

}  // namespace

void Preprocessed::add(std::string_view output, std::string_view messages) {
  if (!output.starts_with("# ")) throw Uncacheable("the preprocessor printed no line markers");
  if (mentions(output, "#pragma GCC pch_preprocess")) {
    throw Uncacheable("it uses a precompiled header");
  }
  asks_for_names_ = asks_for_names_ || mentions(output, "__builtin_FILE") ||
                    mentions(output, "__builtin_source_location");
  std::string text;
  text.reserve(output.size());
  std::size_t file = 0;
  bool may_be_in_raw_string = false;
  while (!output.empty()) {
    const std::string_view line = take_piece(output, '\n');
    if (const auto marked = add_marker(line, text)) {
      file = *marked;
    } else if (!may_be_in_raw_string && is_one_of(line, {"#define *", "#undef *"})) {
      // Its place tells which one is in force. Its words are in the identity with their file.
      text += '#';
    } else {
      may_be_in_raw_string = may_be_in_raw_string || mentions(line, "R\"");
      add_line(line, file, text);
      if (file == 0 && label_.empty()) label_ = function_in(line);
    }
    text += '\n';
  }
  digests_ += Key::of(text).hex();
  messages_ += messages;
  ++passes_;
}

void Preprocessed::add_line(std::string_view line, std::size_t file, std::string& text) {
  if (file < names_.size() && line.find('"') != npos) {
    const std::string& name = names_[file];
    const std::string literal = '"' + name + '"';
    for (std::size_t at = 0; (at = line.find(literal)) != npos;) {
      text += line.substr(0, at);
      line.remove_prefix(at + literal.size());
      const bool is_replaceable =
          ends_assertion(line) && name.starts_with('/') && is_generated(name);
      text += is_replaceable ? fmt::format("<name of {} bytes>", name.size()) : literal;
      (is_replaceable ? in_assertions_ : in_other_code_).insert(file);
    }
  }
  text += line;
}

std::optional<std::size_t> Preprocessed::add_marker(std::string_view line, std::string& text) {
  // # LINE "NAME" FLAGS, where the flag 1 enters a file and 3 marks a system header.
  if (!line.starts_with("# ") || line.size() < 3 || !is_digit(line[2])) return std::nullopt;
  const std::size_t open = line.find('"');
  const std::size_t close = line.rfind('"');
  if (open == close) return std::nullopt;
  const std::string_view flags = line.substr(close + 1);
  const std::string name = unescaped(line.substr(open + 1, close - open - 1));

  const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
  const std::size_t number = entry->second;
  if (is_new) {
    names_.push_back(name);
    is_included_.push_back(false);
  }
  if (flags.starts_with(" 1") && !is_included_[number] && !name.starts_with('<')) {
    is_included_[number] = true;
    headers_.push_back({name, flags.find('3') != npos});
  }
  text.append(line.substr(0, open)).append(std::to_string(number)).append(flags);
  return number;
}

void require_no_assembler_input(std::string_view output) {
  // Adjacent string literals are joined, and the assembler ignores letter case.
  std::string text;
  for (std::size_t i = 0; i < output.size(); ++i) {
    const char c = output[i];
    if (c == '"') {
      const std::size_t next = output.find_first_not_of(" \t\r\n", i + 1);
      if (next != npos && output[next] == '"') {
        i = next;
        continue;
      }
    }
    if (c != ' ' && c != '\t') text += c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
  }
  for (const char* directive : {".incbin", ".include\"", ".include\\"}) {
    if (mentions(text, directive)) throw Uncacheable("its inline assembly reads a file");
  }
}

}  // namespace kernkeep::inline v1::command::wrap
