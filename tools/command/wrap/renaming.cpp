#include "command/wrap/renaming.hpp"

#include <algorithm>
#include <cctype>

namespace kernkeep::inline v1::command::wrap {
namespace {

bool is_of_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// A colour's escape sequence, which compilers put just before a name, ends in a letter.
bool starts_word(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  if (before.empty() || !is_of_word(before.back()) || text[at] == '/') return true;
  const std::size_t escape = before.find_last_not_of("0123456789;[", at - 2);
  return at > 2 && escape != std::string_view::npos && before[escape] == '\x1b';
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  for (std::size_t at = text.find(word, from); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if (starts_word(text, at) && (end == text.size() || !is_of_word(text[end]))) return at;
  }
  return std::string_view::npos;
}

}  // namespace

void Renaming::add(std::string from, std::string to) {
  if (from.empty()) return;
  const auto shorter = std::ranges::find_if(
      pairs_, [&](const auto& pair) { return pair.first.size() < from.size(); });
  pairs_.emplace(shorter, std::move(from), std::move(to));
}

std::string Renaming::apply(std::string_view text) const {
  std::vector<std::size_t> next;
  next.reserve(pairs_.size());
  for (const auto& pair : pairs_) next.push_back(find_word(text, pair.first, 0));
  std::string result;
  std::size_t done = 0;
  for (;;) {
    const auto first = std::ranges::min_element(next);
    if (first == next.end() || *first == std::string_view::npos)
      return result.append(text.substr(done));
    const auto& [from, to] = pairs_[first - next.begin()];
    result.append(text.substr(done, *first - done)).append(to);
    done = *first + from.size();
    for (std::size_t i = 0; i < next.size(); ++i) {
      if (next[i] < done) next[i] = find_word(text, pairs_[i].first, done);
    }
  }
}

}  // namespace kernkeep::inline v1::command::wrap
