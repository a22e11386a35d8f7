#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kernkeep::inline v1::command::wrap {

/// Replaces names of files and folders in a text, where they are not part of a longer word.
class Renaming {
 public:
  void add(std::string from, std::string to);
  /// The earliest match wins, and of those the longest. What has been put in is left alone.
  std::string apply(std::string_view text) const;

 private:
  std::vector<std::pair<std::string, std::string>> pairs_;
};

}  // namespace kernkeep::inline v1::command::wrap
