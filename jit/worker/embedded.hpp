#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernkeep/target.hpp"

// The files that the build put into the worker. Clang sees them below `builtin_root`.
//
//   /clang/include        Clang's own headers, omp.h, and jit/include
//   /<triple>             a system root for each architecture that the build found: usr/include,
//                         usr/lib and c++
//   /openmp               the OpenMP library, for its symbols
//   /wrappers, /support   those folders of jit/
//   /preludes             the headers of preludes.hpp, precompiled for each Target
//   /include              the headers of the profiles
namespace kernkeep::inline v1::worker {

/// No machine has this directory.
inline constexpr std::string_view builtin_root = "/kernkeep-builtin";

/// The path by which Clang knows an embedded file.
inline std::string builtin(std::string_view path) { return std::string(builtin_root).append(path); }

struct EmbeddedFile {
  std::string_view path;
  /// A zero follows it.
  std::string_view text;
};

/// In the order of their paths.
using EmbeddedFiles = std::span<const EmbeddedFile>;

/// The build writes these. The system's files are many and seldom change, so they are apart.
EmbeddedFiles system_files();
EmbeddedFiles profile_files();
std::span<const EmbeddedFiles> all_files();

/// The first file whose path starts so, or null.
const EmbeddedFile* embedded_starting(std::string_view start);

/// The file at `path`, or if that is a directory any file under it, or else null.
const EmbeddedFile* embedded_at_or_under(std::string_view path);

std::optional<std::string_view> embedded_text(std::string_view path);

/// The directory of the system's files for `target`, and whether the worker has it.
std::string system_root(Target target);
bool has_system(Target target);

}  // namespace kernkeep::inline v1::worker
