#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/host.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {

/// An empty cache directory, and an event log beside it.
class WithCache : public testing::Test {
 protected:
  /// Gets kernel `number` from a new Runtime, checks its result, and says what that took.
  Statistics use(int number = 7) const {
    const Runtime runtime(settings);
    EXPECT_EQ(run(runtime.compile(numbered_kernel(number))), number);
    return runtime.statistics();
  }

  /// The files in the cache's subdirectories: entries, and any claim or temporary.
  std::vector<std::string> stored_files() const {
    std::vector<std::string> files;
    for (const std::string& path : paths_below(cache)) {
      const bool nested = path.find('/', cache.size() + 1) != std::string::npos;
      if (nested && std::filesystem::is_regular_file(path)) files.push_back(path);
    }
    return files;
  }

  /// How many times the log has this text.
  int logged(const std::string& text) const {
    const std::string log = read_file(settings.log);
    int count = 0;
    for (auto i = log.find(text); i != std::string::npos; i = log.find(text, i + 1)) ++count;
    return count;
  }

  int compiles() const { return logged(R"("event":"compile")"); }

  Scratch scratch;
  std::string cache = scratch / "cache";
  Settings settings{.cache_dir = cache, .log = scratch / "log"};
};

}  // namespace kernkeep::test
