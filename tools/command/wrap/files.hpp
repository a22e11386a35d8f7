#pragma once

#include <optional>
#include <string>
#include <string_view>

// The files of a wrapped compile.
namespace kernkeep::inline v1::command::wrap {

bool is_regular_file(const std::string& path);

/// Whether the path may give its contents only once, or only to this process.
bool is_stream(const std::string& path);

/// All of a regular file. Nothing for anything else, or if it cannot be read.
std::optional<std::string> read_file(const std::string& path);

/// All of an open regular file, from its start, whatever its position.
std::optional<std::string> read_file(int descriptor);

/// Replaces `path` all at once, or writes into it if it is a device or a pipe. Like a compiler, it
/// does not wait for the disk. Throws os::Failure.
void replace_file(const std::string& path, std::string_view bytes);

/// Whether `path` lies where programs put what they generate: under a temporary or hidden folder.
bool is_generated(const std::string& path);

/// Makes the folder if it is missing. False unless it is ours, is no link, and has none of the
/// `forbidden` permissions. Throws os::Failure.
bool make_own_folder(const std::string& path, unsigned forbidden);

/// A new private folder, which goes with the object. Throws os::Failure.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const noexcept { return path_; }

 private:
  std::string path_;
};

}  // namespace kernkeep::inline v1::command::wrap
