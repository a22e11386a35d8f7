#pragma once

#include <memory>

#include "command/cli/file.hpp"
#include "command/npy/npy_header.hpp"

namespace kernkeep::inline v1::command {

/// The contents of a .npy file, as stored.
struct NpyArray {
  NpyHeader header;
  std::shared_ptr<const void> data;
};

/// Reads one array in format version 1, 2 or 3, and like NumPy ignores what follows it. Throws an
/// Error that gives the cause if the file is foreign, damaged, cut short or too large for memory.
NpyArray read_npy(InputFile& file);

}  // namespace kernkeep::inline v1::command
