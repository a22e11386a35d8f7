#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"
#include "command/cc/invocation.hpp"
#include "jit/includes.hpp"

namespace kernkeep::inline v1::command::cc {

/// A translation unit as a kernel, with the files that it was read from.
struct Unit {
  Identity kernel;
  /// Empty if it came from an object file.
  std::string source_path{};
  std::vector<jit::IncludedFile> headers{};

  /// A line of diagnostics, with a file's path where it names one of the recipe's texts.
  std::string with_paths(std::string_view line) const;
  /// Says, for Make, that `object` depends on the files.
  std::string make_rule(const MakeRule& rule, const std::string& object) const;
};

/// Whether the invocation's input is something to compile, and not to link.
bool has_source(const Invocation& invocation);

/// Reads the invocation's source, and the headers that it may include. A ".c" file is in the
/// language `of_c_files`. Throws Error.
Unit read_unit(const Invocation& invocation, Language of_c_files, Target target);

}  // namespace kernkeep::inline v1::command::cc
