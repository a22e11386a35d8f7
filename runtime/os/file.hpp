#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/call.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/file_system.hpp"

namespace kernkeep::inline v1::os {

struct FileInfo {
  std::uint64_t size = 0;
  mode_t mode = 0;
  uid_t owner = 0;
  gid_t group = 0;
  WallClock::time_point modified;

  static FileInfo from(const struct stat& status) noexcept;

  bool is_file() const noexcept { return S_ISREG(mode); }
  bool is_directory() const noexcept { return S_ISDIR(mode); }
  mode_t permissions() const noexcept { return mode & 07777U; }
  /// How far `modified` is from now, in either direction: a skewed clock must not stop ageing.
  WallClock::duration age() const noexcept { return std::chrono::abs(WallClock::now() - modified); }
};

/// An open file, never inherited across `exec`. Every failure throws Failure. Threads may share the
/// const functions.
class File {
 public:
  /// For reading; nothing if there is no such name. A FIFO does not block.
  static std::optional<File> open(std::string path);
  /// For reading and writing; nothing if there is no such name. A symbolic link is refused.
  static std::optional<File> open_to_update(std::string path);
  /// For writing at the end; made if it is missing. A FIFO blocks until it has a reader.
  static File open_to_append(std::string path, mode_t mode = 0666);
  /// The same, but nothing if there is no such name.
  static std::optional<File> open_existing_to_append(std::string path);
  /// A new file, for writing; nothing if the name is taken. Atomic, on NFS too.
  static std::optional<File> create(std::string path, mode_t mode);

  const std::string& path() const noexcept { return path_; }
  FileInfo info() const;
  FileSystem file_system() const;

  /// Fewer than `count` bytes only where the file ends.
  std::string read(std::uint64_t offset, std::size_t count) const;
  /// The same bytes, copied out of a short-lived mapping. Raises SIGBUS if they are not all there.
  std::string copy_mapped(std::uint64_t offset, std::size_t count) const;
  /// Asks the kernel to forget its copy of the contents, so that the next read fetches them anew.
  void drop_cached_pages() const noexcept;

  /// Writes all of `bytes` at the file's position, which `read` does not move.
  void write(std::string_view bytes) const;
  void sync() const;
  void set_mode(mode_t mode) const;
  void set_group(gid_t group) const;
  /// Sets the time of modification to the file system's own now.
  void touch() const;
  /// NFS reports a full disk as late as this, so a writer must not leave it to the destructor.
  void close();

 private:
  File(Descriptor descriptor, std::string path) noexcept;
  static std::optional<File> open_with(Call call, std::string path, int flags, mode_t mode);

  Descriptor descriptor_;
  std::string path_;
};

/// Writes all of `bytes` to a descriptor that `name` describes. Throws Failure; raises no signal.
void write_all(int descriptor, std::string_view name, std::string_view bytes);

}  // namespace kernkeep::inline v1::os
