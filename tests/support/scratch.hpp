#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace kernkeep::test {

/// A fresh private directory that goes with the object.
class Scratch {
 public:
  Scratch() : path_((std::filesystem::temp_directory_path() / "kernkeep-test-XXXXXX").string()) {
    if (!::mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace kernkeep::test
