#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Command lines, as lists of words.
namespace kernkeep::inline v1::command::wrap {

using Words = std::vector<std::string>;

/// Splits at blanks, with quotes and backslashes as drivers print them and response files hold
/// them.
Words split_words(std::string_view text);

/// `command` with the words of each `@file` in its place. A file stays as it is if compilers might
/// read it differently from us or from each other.
Words with_response_files(const Words& command);

/// A pattern that ends in '*' stands for every word that starts so.
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> patterns);

/// Whether any of `words` is one of `patterns`.
bool has(const Words& words, std::initializer_list<std::string_view> patterns);

/// The word after the last one that is one of `options`.
std::optional<std::string> value_of(const Words& words,
                                    std::initializer_list<std::string_view> options);

Words joined(Words first, const Words& second);

/// What follows the last '/'.
std::string_view file_name(std::string_view path);

}  // namespace kernkeep::inline v1::command::wrap
