#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cachekey/key.hpp"
#include "command/wrap/words.hpp"

namespace kernkeep::inline v1::command::wrap {

/// What the preprocessor printed for a source, with the names of files set apart from the rest.
class Preprocessed {
 public:
  struct Header {
    std::string path;
    bool is_system = false;
  };

  /// Adds the output of one pass. Throws Uncacheable if it does not show all that will be read.
  void add(std::string_view output, std::string_view messages);

  std::size_t passes() const noexcept { return passes_; }
  /// The preprocessor's own warnings.
  const std::string& messages() const noexcept { return messages_; }

  /// Of the text, with a number in the place of each name.
  Key digest() const { return Key::of(digests_); }
  /// The names of files as the compiler spells them, in the order in which they first appear.
  const Words& names() const noexcept { return names_; }
  /// Those of them that were included, which leaves out any that only a #line names.
  const std::vector<Header>& headers() const noexcept { return headers_; }
  /// Whether the code may compute with a file's name, and so hide it from a search of the object.
  bool asks_for_names() const noexcept { return asks_for_names_; }
  /// The numbers of the generated files whose names `assert` has quoted. Only the lengths of those
  /// names are in the digest, since such a name is merely passed on, and can be replaced.
  const std::set<std::size_t>& in_assertions() const noexcept { return in_assertions_; }
  /// The numbers of the files whose names `__FILE__` has put elsewhere in the code.
  const std::set<std::size_t>& in_other_code() const noexcept { return in_other_code_; }
  /// A name for people, which does not depend on the file's: that of the first function.
  std::string label() const { return label_.empty() ? "source" : label_; }

 private:
  /// Gives the line's file by its number, or nothing if it is no line marker.
  std::optional<std::size_t> add_marker(std::string_view line, std::string& text);
  void add_line(std::string_view line, std::size_t file, std::string& text);

  std::size_t passes_ = 0;
  std::string digests_;
  std::string messages_;
  std::set<std::size_t> in_assertions_;
  std::set<std::size_t> in_other_code_;
  Words names_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<bool> is_included_;
  std::vector<Header> headers_;
  bool asks_for_names_ = false;
  std::string label_;
};

/// Throws Uncacheable if inline assembly in `output` may read a file. It is slow, so it is for a
/// miss: such a source then never has an entry to hit.
void require_no_assembler_input(std::string_view output);

}  // namespace kernkeep::inline v1::command::wrap
