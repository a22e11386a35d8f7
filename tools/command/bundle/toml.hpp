#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "command/cli/failure.hpp"

// TOML as people type it. toml++ is slow to compile, so only toml.cpp includes it.
namespace kernkeep::inline v1::command {

/// A value that knows where it was typed. Asking it for what it is not throws an Error that says
/// so.
struct TomlValue {
  enum class Kind : std::uint8_t { text, integer, truth, list, table, other };
  using Fields = std::map<std::string_view, const TomlValue*>;

  Kind kind = Kind::other;
  std::uint32_t line = 0;
  /// Both are shared, so that a long name costs no more for a long list.
  std::shared_ptr<const std::string> file_name;
  std::shared_ptr<const std::string> key_name;
  /// A string, or the spelling of an integer or a truth value.
  std::string spelling;
  /// Of a list or a table.
  std::vector<TomlValue> children;

  /// Such as "kernels.toml:3".
  std::string place() const;
  /// Its name in its table; for an item of a list, that of the list.
  const std::string& key() const { return *key_name; }

  const std::string& text() const;
  /// True or false, with or without quotes.
  bool is_truth() const;
  bool truth() const;
  /// Anything that is not a list is a list of one.
  std::span<const TomlValue> items() const;
  std::span<const TomlValue> members() const;
  /// The members of a table, by the one of `keys` that each spells in any letter case.
  Fields fields(std::initializer_list<std::string_view> keys) const;

  /// Runs `parse` on the string, and gives any Error this place.
  auto as(const auto& parse) const {
    const std::string& typed = text();
    return concerning(place(), [&] { return parse(typed); });
  }

  [[noreturn]] void refuse(std::string_view problem) const;
};

/// The top table of a document in UTF-8 or, with a byte-order mark, UTF-16. Any kind of line end
/// gives the same strings. Throws Error, with `name` and the line.
TomlValue parse_toml(std::string_view bytes, const std::string& name);

}  // namespace kernkeep::inline v1::command
