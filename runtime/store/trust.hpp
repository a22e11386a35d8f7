#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "os/file.hpp"

namespace kernkeep::inline v1::store {

/// A file or directory that someone else could have written. `what()` says who, and what to do.
class Distrust : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Entries are code. This says whose we run, and makes our own files fit for those who run ours.
struct Trust {
  /// The group that is admitted beside the effective user and root.
  std::optional<gid_t> group;

  /// The trust within the cache directory `path`. Throws Distrust if that has none itself.
  static Trust within(const std::string& path, const os::FileInfo& info, bool shared);

  /// Throws Distrust if anyone who is not admitted owns this or may write to it.
  void check(const std::string& path, const os::FileInfo& info) const;

  /// Opens a file or directory of ours to the group, if there is one, whatever the umask was.
  void share(const os::File& file) const;
};

/// Modes to create with. The umask can only take from them, so they are always trusted.
inline constexpr mode_t file_mode = 0644;
inline constexpr mode_t directory_mode = 0755;

}  // namespace kernkeep::inline v1::store
