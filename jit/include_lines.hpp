#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernkeep::inline v1::jit {

/// A file's name as it stands between quotes or angle brackets.
struct Include {
  std::string name;
  bool quoted = false;

  bool operator==(const Include&) const = default;
};

/// The files that a text may include. Conditions are not evaluated, since they depend on the Target
/// and would need the compiler; a file too many does no harm, and one too few is a compile error.
struct IncludeLines {
  /// From `#include`, `#embed` and `__has_include`.
  std::vector<Include> direct;
  /// Whether it includes a macro's value, as in `#include CONFIG`.
  bool computed = false;
  /// The values of its `#define` lines that could be the names of files.
  std::vector<Include> defined;
};

IncludeLines scan_includes(std::string_view text);

}  // namespace kernkeep::inline v1::jit
