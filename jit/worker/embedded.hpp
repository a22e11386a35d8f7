#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernkeep/target.hpp"

// The files that the build put into the worker:
//
//   /clang                    Clang's own headers, and omp.h
//   /<triple>/c, c++          the system's headers, for each architecture that the build found
//   /<triple>/lib, /openmp    the symbols of each library, one a line
//   /wrappers, /support       those folders of jit/
//   /preludes                 the headers of preludes.hpp, precompiled for each Target
//   /include/kernkeep         the reduction templates
namespace kernkeep::inline v1::worker {

struct EmbeddedFile {
  std::string_view path;
  /// A zero follows it.
  std::string_view text;
};

/// The build writes these, each in the order of its paths.
std::span<const EmbeddedFile> system_files();
std::span<const EmbeddedFile> system_prelude_files();
std::span<const EmbeddedFile> kernel_prelude_files();
std::span<const EmbeddedFile> kernel_files();

/// The file at `path`, or if that is a directory any file under it, or else null.
const EmbeddedFile* embedded_at_or_under(std::string_view path);

std::optional<std::string_view> embedded_text(std::string_view path);

/// The directory of the system's files for `target`, and whether the worker has it.
std::string system_root(Target target);
bool has_system(Target target);

}  // namespace kernkeep::inline v1::worker
