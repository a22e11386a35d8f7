#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace kernkeep::test {

/// Empty if there is no such file.
inline std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Overwrites in place. A new file gets mode 644 whatever the umask, and its directories.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  const bool is_new = !std::filesystem::exists(path);
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  if (is_new) std::filesystem::permissions(path, std::filesystem::perms{0644});
}

}  // namespace kernkeep::test
