// The store on a local disk: what a hit costs, and how a cold start grows with the number of ranks.

#include "kernkeep/store.hpp"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "harness.hpp"
#include "support/child.hpp"
#include "support/scratch.hpp"

namespace kernkeep::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kernel_size = 10'000;

void time_hits(benchmark::State& state, int entries) {
  const test::Scratch cache;
  const Store store({.cache_dir = cache.path()});
  store.get_or_create("bench", "wanted", [] { return std::string(kernel_size, 'k'); });
  // The other entries need only fill the directory, and links are quick to make.
  fs::path entry;
  for (const auto& file : fs::recursive_directory_iterator(cache.path())) {
    if (file.path().filename().string().starts_with("bench-")) entry = file.path();
  }
  for (int i = 1; i < entries; ++i) {
    fs::create_hard_link(entry, entry.parent_path() / fmt::format("bench-{:032x}", i));
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(store.find("bench", "wanted").value());
}

double seconds_for_cold_start(int ranks) {
  const test::Scratch cache;
  const std::vector<std::string> identities = {"1", "2", "3", "4", "5", "6", "7", "8", "9"};
  const auto start = std::chrono::steady_clock::now();
  const int failures = test::run_ranks(ranks, [&](int) {
    Store({.cache_dir = cache.path()}).get_or_create("bench", identities, [](std::size_t) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      return std::string(kernel_size, 'k');
    });
    return 0;
  });
  if (failures != 0) throw std::runtime_error("a rank failed");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  measure("store/hit/10", [](auto& state) { time_hits(state, 10); });
  measure("store/hit/10000", [](auto& state) { time_hits(state, 10'000); });
  report("Store hit of 10 kB, us", "store/hit/10", 1e6);
  compare("Store hit among 10,000 entries, time over one among 10", "store/hit/10000",
          {"store/hit/10"}, at_most(1.2));

  for (const int ranks : {1, 4, 16, 64}) {
    const std::string name = fmt::format("store/cold/{}", ranks);
    measure_once(name, [=] { return seconds_for_cold_start(ranks); });
    report(fmt::format("Nine builds of 30 ms shared among {} processes, ms", ranks), name, 1e3);
  }
});

}  // namespace
}  // namespace kernkeep::bench
