#pragma once

#include <string>
#include <string_view>

namespace kernkeep::inline v1::worker {

/// Bytes under a file name, which is how LLD takes its input: in memory where the system allows.
class LinkerInput {
 public:
  /// Throws std::system_error.
  explicit LinkerInput(std::string_view bytes);
  LinkerInput(const LinkerInput&) = delete;
  LinkerInput& operator=(const LinkerInput&) = delete;
  ~LinkerInput();

  const std::string& path() const { return path_; }

 private:
  int create_temporary();

  std::string path_;
  bool temporary_ = false;
};

}  // namespace kernkeep::inline v1::worker
