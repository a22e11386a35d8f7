#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <set>
#include <string>

#include "support/child.hpp"

// For tests that change or inspect the whole process.
namespace kernkeep::test {

/// Runs `body` in a forked process, whose failed expectations fail the test.
inline void in_own_process(const std::function<void()>& body) {
  Child child([&] {
    body();
    return testing::Test::HasFailure() ? 1 : 0;
  });
  EXPECT_EQ(child.wait(), 0);
}

/// The paths below `directory`, which need not exist.
inline std::set<std::string> paths_below(const std::string& directory) {
  std::set<std::string> paths;
  std::error_code missing;
  for (const auto& file : std::filesystem::recursive_directory_iterator(directory, missing)) {
    paths.insert(file.path());
  }
  return paths;
}

inline std::set<std::string> open_descriptors() { return paths_below("/proc/self/fd"); }

/// Running or dead.
inline bool has_children() { return ::waitpid(-1, nullptr, WNOHANG) >= 0; }

}  // namespace kernkeep::test
