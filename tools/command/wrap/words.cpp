#include "command/wrap/words.hpp"

#include <algorithm>
#include <utility>

#include "command/wrap/files.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// GCC and Clang differ in escapes, byte-order marks, empty words and the places of nested files.
std::optional<Words> plain_words_in(const std::string& path) {
  const std::optional<std::string> text = read_file(path);
  if (!text || text->find_first_of(std::string_view("\\\0\xEF\xFF", 4)) != std::string::npos) {
    return std::nullopt;
  }
  Words words = split_words(*text);
  if (has(words, {"@*", ""})) return std::nullopt;
  return words;
}

}  // namespace

Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && is_blank(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  return words;
}

Words with_response_files(const Words& command) {
  Words words;
  for (const std::string& word : command) {
    const auto inside = word.starts_with('@') ? plain_words_in(word.substr(1)) : std::nullopt;
    words = joined(std::move(words), inside.value_or(Words{word}));
  }
  return words;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  });
}

bool has(const Words& words, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return is_one_of(word, patterns); });
}

std::optional<std::string> value_of(const Words& words,
                                    std::initializer_list<std::string_view> options) {
  for (std::size_t i = words.size(); i > 1; --i) {
    if (is_one_of(words[i - 2], options)) return words[i - 1];
  }
  return std::nullopt;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace kernkeep::inline v1::command::wrap
