#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/file.hpp"

// Operations on names. A result of false or nothing is an ordinary answer; the rest throws Failure.
namespace kernkeep::inline v1::os {

/// The directory that holds `path`.
std::string parent_of(std::string_view path);

/// What `path` means now, so that a later `chdir` does not change it. An empty path stays empty,
/// and without a working directory any path stays as it is.
std::string absolute_path(const std::string& path);

/// Follows symbolic links. Nothing if there is no such name.
std::optional<FileInfo> info_of(const std::string& path);
/// The same, but of a symbolic link itself.
std::optional<FileInfo> link_info_of(const std::string& path);

/// Whether an access control list may grant more than the mode shows. Throws no Failure.
bool may_have_access_list(const std::string& path);

/// Up to `most` names in a directory, less `.` and `..`, in no order. None if it does not exist.
std::vector<std::string> list_directory(const std::string& path, std::size_t most = SIZE_MAX);

/// Opens and closes a directory, which makes an NFS client check what it remembers of the names in
/// it. False if it seems to be missing or stale, which the one above may cure. Throws no Failure.
bool refresh_directory(const std::string& path);

/// False if the name is taken.
bool make_directory(const std::string& path, mode_t mode);
/// False if the directory is missing or not empty.
bool remove_directory(const std::string& path);
/// False if there is no such name.
bool remove_file(const std::string& path);

/// Gives the file `from` the further name `to`. False if that is taken.
bool link_file(const std::string& from, const std::string& to);
/// Renames, and is false if `to` is taken. A file system that cannot tell replaces `to`.
bool rename_file(const std::string& from, const std::string& to);

/// Removes a file when it goes out of scope, if it can.
class ScopedRemoval {
 public:
  explicit ScopedRemoval(std::string path) noexcept : path_(std::move(path)) {}
  ScopedRemoval(const ScopedRemoval&) = delete;
  ScopedRemoval& operator=(const ScopedRemoval&) = delete;
  ~ScopedRemoval() {
    if (!path_.empty()) best_effort([&] { remove_file(path_); });
  }

  void keep() noexcept { path_.clear(); }

 private:
  std::string path_;
};

}  // namespace kernkeep::inline v1::os
