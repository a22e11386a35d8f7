// What the store asks of an NFS server, by the clients' own counts. Run it through tests/nfs/run,
// or with KERNKEEP_NFS_MOUNTS set.

#include <fmt/core.h>

#include <thread>

#include "nfs/mounts.hpp"
#include "store/cache.hpp"
#include "support/child.hpp"

namespace kernkeep::bench {
namespace {

using namespace std::chrono_literals;
using test::Mounts;

constexpr int kernels = 9;

store::Space space() { return store::Space::of_kernels("bench"); }

/// What one process does: it asks for `count` entries, from `first` on, in one batch.
void fetch(
    const Mounts& mounts, int client, int first, int count,
    const std::function<void()>& build = [] {}) {
  std::vector<std::string> identities(count);
  std::vector<store::Request> requests(count);
  for (int i = 0; i < count; ++i) requests[i] = {"k", identities[i] = std::to_string(first + i)};
  const store::Timing unannounced{.notice = 1h};
  const store::Cache cache({.cache_dir = mounts.directory(client) + "/cache"}, space(),
                           unannounced);
  cache.get_or_create(requests, [&](std::size_t) {
    build();
    return store::Product{std::string(10'000, 'k')};
  });
}

/// The operations that the clients from `first` to `last` send during `steps`.
double operations(const Mounts& mounts, int first, int last, const std::function<void()>& steps) {
  const auto total = [&] {
    std::uint64_t sum = 0;
    for (int client = first; client <= last; ++client) sum += mounts.traffic(client).operations;
    return sum;
  };
  const std::uint64_t before = total();
  steps();
  return static_cast<double>(total() - before);
}

void row(const std::string& title, double figure) {
  fmt::print("| {:64} | {:8.1f} |\n", title, figure);
}

void count_hits(int entries) {
  const Mounts mounts;
  fetch(mounts, 0, 0, kernels + 1);
  const std::string directory = mounts.on_server() + "/cache/" + space().directory() + '/';
  const std::string entry = directory + store::entry_file("k", Key::of("0"));
  for (int i = kernels + 1; i < entries; ++i) {
    os::link_file(entry, directory + store::entry_file("other", store::new_token()));
  }
  const auto cost = [&](int first, int count) {
    return operations(mounts, 1, 1, [&] { fetch(mounts, 1, first, count); }) / count;
  };
  row(fmt::format("Among {} entries: a node's first hit", entries), cost(0, 1));
  row("  each further hit", cost(1, kernels));
  row("  each hit of a further process on that node", cost(1, kernels));
}

void count_builds() {
  const Mounts mounts;
  fetch(mounts, 0, 0, 1);
  row("Each build", operations(mounts, 0, 0, [&] { fetch(mounts, 0, 1, kernels); }) / kernels);
}

/// The operations of one process that waits this long for entries which others are building.
double operations_of_waiter(int entries, std::chrono::seconds wait) {
  const Mounts mounts;
  const test::Shared<> claimed;
  std::deque<test::Child> holders;
  for (int i = 0; i < entries; ++i) {
    holders.emplace_back([&] {
      fetch(mounts, 0, i, 1, [&] {
        ++*claimed;
        claimed.await(entries);
        std::this_thread::sleep_for(wait);
      });
      return 0;
    });
  }
  claimed.await(entries);
  const double count = operations(mounts, 1, 1, [&] { fetch(mounts, 1, 0, entries); });
  for (test::Child& holder : holders) holder.wait();
  return count;
}

void count_waits(int entries) {
  const double brief = operations_of_waiter(entries, 1s);
  row(fmt::format("A waiter for {} of the entries, for one second, hits included", entries), brief);
  row("  each further second", (operations_of_waiter(entries, 9s) - brief) / 8);
}

void time_start(int ranks) {
  const Mounts mounts;
  for (const char* state : {"cold", "warm"}) {
    const test::Shared<> builds;
    const auto rank_body = [&](int rank) {
      fetch(mounts, rank, 0, kernels, [&] {
        ++*builds;
        std::this_thread::sleep_for(200ms);
      });
      return 0;
    };
    const auto start = os::Clock::now();
    const double count = operations(mounts, 0, mounts.count() - 1, [&] {
      if (test::run_ranks(ranks, rank_body) != 0) throw std::runtime_error("a rank failed");
    });
    fmt::print("| {:5} | {} | {:6} | {:7.2f} | {:17.1f} |\n", ranks, state, builds->load(),
               os::seconds_since(start), count / ranks);
  }
}

void report() {
  if (Mounts().count() < 2) throw std::runtime_error("KERNKEEP_NFS_MOUNTS must name two mounts");
  fmt::print("| {:64} | NFS ops. |\n| --- | ---: |\n", "Entries of 10 kB");
  for (const int entries : {10, 10'000}) count_hits(entries);
  count_builds();
  for (const int entries : {1, kernels}) count_waits(entries);
  fmt::print("\nNine entries, each 200 ms to build:\n\n");
  fmt::print("| Ranks | Cache | Builds | Seconds | Operations a rank |\n");
  fmt::print("| ---: | --- | ---: | ---: | ---: |\n");
  for (const int ranks : {1, 4, 16, 64}) time_start(ranks);
}

}  // namespace
}  // namespace kernkeep::bench

int main() try { kernkeep::bench::report(); } catch (const std::exception& error) {
  std::fprintf(stderr, "kernkeep-bench-nfs: %s\n", error.what());
  return 1;
}
