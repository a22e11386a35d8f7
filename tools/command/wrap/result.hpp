#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "command/wrap/preprocessed.hpp"

namespace kernkeep::inline v1::command::wrap {

/// What a compile gave: the payload of an entry.
///
/// The identity leaves out what seldom matters: the names of files, and the language and colours
/// of messages. Only the result shows whether they did. If so, and they differ for a later compile,
/// that one has a variant of its own, whose identity also holds its `conditions`.
struct Result {
  /// How much of a file's name has reached the object. One that is `replaceable` lies there as it
  /// is, and nothing was computed from it.
  enum Reach : char { nothing = '0', last_part = '1', whole = '2', replaceable = '3' };

  std::string object;
  std::string diagnostics;
  /// The locale and terminal that the diagnostics were written for.
  std::string message_style;
  /// Those of Preprocessed, and a Reach for each.
  Words names;
  std::string reach;

  static Result of(std::string object, std::string diagnostics, const Preprocessed& preprocessed);
  static std::optional<Result> decode(std::string_view payload);
  std::string encode() const;

  /// Lines with as much of `file_names` as has reached the object.
  std::string name_conditions(const Words& file_names) const;
  /// A line with `style`, if there are diagnostics.
  std::string message_conditions(std::string_view style) const;
  /// Makes the diagnostics and the object's assertions speak of files with these names.
  void rename_files(const Words& file_names);
};

/// Whether the compiler would colour its diagnostics, if it wrote to our standard error.
bool is_colour_terminal();
std::string current_message_style();

}  // namespace kernkeep::inline v1::command::wrap
