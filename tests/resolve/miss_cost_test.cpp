// What a miss asks of the file system, counted in calls.

#include <atomic>

#include "fixture.hpp"
#include "resolve/explanation.hpp"
#include "support/interception.hpp"

namespace kernkeep::test {
namespace {

class MissCost : public WithCache {
 protected:
  MissCost() { settings = {.cache_dir = cache, .max_size = 0, .max_files = 0}; }

  /// Makes the cache hold this many more files with the name of the numbered kernels.
  void add_files(std::uint64_t count) const {
    const std::string entry = stored_files().at(0);
    const std::string directory = cache + '/' + resolve::space_of_other_kernels().directory() + '/';
    for (std::uint64_t i = 0; i < count; ++i) {
      std::filesystem::create_hard_link(entry, directory + store::entry_file("kernel", {count, i}));
    }
  }

  /// Names that are listed, and all other calls.
  std::pair<int, int> calls_to_compile(int number) const {
    std::atomic<int> names = 0;
    std::atomic<int> others = 0;
    const Interception counting([&](os::Call call, std::string_view) {
      ++(call == os::Call::readdir ? names : others);
      return os::Injection{};
    });
    EXPECT_EQ(use(number).compiles, 1);
    return {names, others};
  }
};

TEST_F(MissCost, DoesNotGrowWithTheCache) {
  use(1);
  add_files(9);
  const int among_ten = calls_to_compile(2).second;
  add_files(3000);
  const auto [names, others] = calls_to_compile(3);
  EXPECT_LT(others, 2 * among_ten);
  EXPECT_LT(names, 300);  // The system hands over that many at once.
}

TEST_F(MissCost, OfARelativeCacheIsNotPaidAgainAfterAChangeOfDirectory) {
  use(1);
  in_own_process([&] {
    std::filesystem::current_path(scratch.path());
    const Runtime runtime({.cache_dir = "cache"});
    std::filesystem::current_path(cache);
    runtime.compile(numbered_kernel(1));
    EXPECT_EQ(runtime.statistics().hits, 1);
  });
}

}  // namespace
}  // namespace kernkeep::test
