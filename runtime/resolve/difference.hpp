#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"

// How one kernel differs from another. Pure functions.
namespace kernkeep::inline v1::resolve {

/// One thing that a key is made of.
struct Part {
  /// "name", "language", "target", "source", "header 'a.h'", "define 'N'", "kernel ABI", "options"
  /// or "entries".
  std::string label;
  std::string text;
  /// Whether the text is a file, whose lines have numbers.
  bool is_file = false;
};

std::vector<Part> parts_of(const Identity& identity);

struct Difference {
  /// The label of a Part, or "toolchain".
  std::string what;
  /// The first line that differs, from 1; 0 for what has no lines.
  std::size_t line = 0;
  /// That line or value in each kernel; nothing in one that lacks it.
  std::optional<std::string> stored;
  std::optional<std::string> wanted;
  /// How many lines differ.
  std::size_t extent = 1;

  /// Whether it is about where the kernel runs or what built it, and not about its code.
  bool is_circumstance() const {
    return what == "target" || what == "toolchain" || what == "kernel ABI";
  }
  /// Such as "header 'a.h', line 3: 'return 2;' -> 'return 3;'".
  std::string describe() const;
};

std::vector<Difference> compare(const Identity& stored, const Identity& wanted);

/// The only part of an entry of the Store, and each line in which two that are not the same
/// differ. Of very many, the last stands for the rest.
Part identity_part(std::string_view identity);
std::vector<Difference> compare_identities(std::string_view stored, std::string_view wanted);

/// A kernel's name less any long number, so that names with a UUID in them are akin.
std::string family_of(std::string_view name);

/// Whether these are the few changes of a generator that writes something new in every run: in a
/// comment, or in a word with as many digits as a UUID, a time or an address has. A size or a type
/// that a kernel is specialised for is not.
bool looks_generated(const std::vector<Difference>& differences);

}  // namespace kernkeep::inline v1::resolve
