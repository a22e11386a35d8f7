#pragma once

#include <string>

#include "cachekey/identity.hpp"

// What `-c` writes. The store keeps only shared objects, so the file holds no code, but the kernel
// that the link step then asks for. docs/formats.md specifies it.
namespace kernkeep::inline v1::command::cc {

std::string encode_object_file(const Identity& kernel);

/// Throws Error, with the path, for a file that is damaged or is another compiler's.
Identity read_object_file(const std::string& path);

}  // namespace kernkeep::inline v1::command::cc
