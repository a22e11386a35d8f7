#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>

// Blocking input and output. The worker handles no signal, so no call is interrupted.
namespace kernkeep::inline v1::worker {

inline bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

/// Appends what one read gives, up to `most` bytes. False at the end of the stream.
inline bool read_some(int descriptor, std::string& bytes, std::size_t most = SIZE_MAX) {
  std::array<char, 16384> buffer;
  const ssize_t count = ::read(descriptor, buffer.data(), std::min(most, buffer.size()));
  if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace kernkeep::inline v1::worker
