#pragma once

#include <cstddef>
#include <span>

namespace kernkeep::inline v1::worker {

/// A header that the build put into the worker. A zero follows its text.
struct EmbeddedFile {
  const char* path;
  const char* text;
  std::size_t size;
};

/// Clang's own headers under /clang, and jit/headers and the reduction templates under /include.
std::span<const EmbeddedFile> embedded_files();

}  // namespace kernkeep::inline v1::worker
