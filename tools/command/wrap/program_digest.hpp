#pragma once

#include <optional>
#include <string>

#include "cachekey/key.hpp"

namespace kernkeep::inline v1::command::wrap {

/// The digest of a program and of the libraries that it loads, less the C library, which differs
/// between nodes that are otherwise alike. Nothing if it cannot be read.
///
/// A compiler is some hundred megabytes, so each node remembers digests, for as long as the files
/// keep their inodes and times of change.
std::optional<Key> digest_of_program(const std::string& path);

}  // namespace kernkeep::inline v1::command::wrap
