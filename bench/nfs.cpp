// What the store asks of an NFS server, by the clients' own counts. Run it through tests/nfs/run,
// or with KERNKEEP_NFS_MOUNTS set.

#include <fmt/core.h>

#include <map>
#include <thread>

#include "nfs/mounts.hpp"
#include "store/cache.hpp"
#include "store/claim.hpp"
#include "support/child.hpp"

namespace kernkeep::bench {
namespace {

using namespace std::chrono_literals;
using test::Mounts;

constexpr int kernels = 9;

store::Space space() { return store::Space::of_kernels("bench"); }

std::string payload() { return std::string(10'000, 'k'); }  // NOLINT(*-braced-init-list)

/// What a new process on this client starts with.
store::Cache cache_on(const Mounts& mounts, int client) {
  return {{.cache_dir = mounts.directory(client) + "/cache"}, space(), store::Timing{.notice = 1h}};
}

/// Asks for `count` entries, from `first` on, in one batch.
void fetch(
    const store::Cache& cache, int first, int count, const std::function<void()>& build = [] {}) {
  std::vector<std::string> identities(count);
  std::vector<store::Wanted> requests(count);
  for (int i = 0; i < count; ++i) requests[i] = {"k", identities[i] = std::to_string(first + i)};
  cache.get_or_create(requests, [&](std::size_t) {
    build();
    return store::Product{payload()};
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
  fetch(cache_on(mounts, 0), 0, kernels + 1);
  const std::string directory = mounts.on_server() + "/cache/" + space().directory() + '/';
  const std::string entry = directory + store::entry_file("k", Key::of("0"));
  for (int i = kernels + 1; i < entries; ++i) {
    os::link_file(entry, directory + store::entry_file("other", store::new_token()));
  }
  const auto cost = [&](int first, int count) {
    return operations(mounts, 1, 1, [&] { fetch(cache_on(mounts, 1), first, count); }) / count;
  };
  row(fmt::format("Among {} entries: a node's first hit", entries), cost(0, 1));
  row("  each further hit", cost(1, kernels));
  row("  each hit of a further process on that node", cost(1, kernels));
}

void count_builds() {
  const Mounts mounts;
  fetch(cache_on(mounts, 0), 0, 1);
  row("Each build",
      operations(mounts, 0, 0, [&] { fetch(cache_on(mounts, 0), 1, kernels); }) / kernels);
  const auto miss = [&] { cache_on(mounts, 1).find({"k", "absent"}); };
  fetch(cache_on(mounts, 1), 0, 1);
  row("Each miss of the rank that leads a collective", operations(mounts, 1, 1, miss));
}

/// What the holders of the claims do between one look of a waiter and the next.
enum class Change : std::uint8_t { nothing, directory, heartbeats };

void beat(const std::string& claim) {
  auto record = store::ClaimRecord::parse(store::read_claim(claim).value()).value();
  ++record.beat;
  auto file = os::File::open_to_update(claim).value();
  file.write(record.text());
  file.close();
}

/// The operations of one process that wants nine entries, which appear in its last pause. The
/// holders act within its pauses, so that the count does not depend on the machine's speed.
double operations_of_waiter(int pauses, Change change) {
  const Mounts mounts;
  const store::Directory holder(mounts.directory(0) + "/cache", space(),
                                store::Directory::Use::personal);
  std::map<std::string, std::string> files;
  std::vector<std::unique_ptr<store::Claim>> claims;
  for (int i = 0; i < kernels; ++i) {
    const std::string identity = std::to_string(i);
    const std::string& file = files[identity] = store::entry_file("k", Key::of(identity));
    claims.push_back(store::Claim::try_acquire(holder, file, {.heartbeat = 1h}));
  }
  const auto pause = [&] {
    --pauses;
    if (change == Change::directory) holder.create(std::to_string(pauses));
    for (const auto& [identity, file] : files) {
      if (change == Change::heartbeats) beat(holder.path_of(store::claim_file(file)));
      if (pauses != 0) continue;
      holder.publish(file, store::new_token(), {identity, payload()});
    }
    return false;
  };
  const store::Cache waiter({.cache_dir = mounts.directory(1) + "/cache", .interrupted = pause},
                            space(),
                            store::Timing{.heartbeat = change == Change::heartbeats ? 0h : 1h,
                                          .lease = 1h,
                                          .deadline = 1h,
                                          .notice = 1h,
                                          .longest_pause = 2ms});
  return operations(mounts, 1, 1, [&] { fetch(waiter, 0, kernels); });
}

void count_waits() {
  const auto further_look = [](Change change) {
    return (operations_of_waiter(6, change) - operations_of_waiter(2, change)) / 4;
  };
  const double look = further_look(Change::nothing);
  row("A waiter for nine entries that pauses once, hits included",
      operations_of_waiter(1, Change::nothing));
  row("  each further look", look);
  row("  more for each entry if the directory has changed",
      (further_look(Change::directory) - look) / kernels);
  row("  each reading of a new heartbeat", (further_look(Change::heartbeats) - look) / kernels);
}

void time_start(int ranks) {
  const Mounts mounts;
  for (const char* state : {"cold", "warm"}) {
    const test::Shared<> builds;
    const auto rank_body = [&](int rank) {
      fetch(cache_on(mounts, rank), 0, kernels, [&] {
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
  count_waits();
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
