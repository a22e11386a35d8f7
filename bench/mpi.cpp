// Start-up against the number of ranks, with and without the collective prepare.
//
//     mpirun -n 64 kernkeep-bench-mpi [DIRECTORY]
//
// It measures 1, 2, 4... of the ranks, with caches that it makes in DIRECTORY and then removes.
// All ranks must see that directory; the default suits one machine.

#include "kernkeep/mpi.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <limits>

#include "os/host.hpp"
#include "support/interception.hpp"
#include "support/kernels.hpp"

namespace kernkeep::bench {
namespace {

constexpr int kernel_count = 4;
constexpr int repetitions = 3;

struct Figures {
  double seconds = std::numeric_limits<double>::infinity();
  double compiles = 0;
  double cache_calls = 0;
  /// The most that any rank but rank 0 made: on the cache, and on anything else.
  double follower_cache_calls = 0;
  double follower_other_calls = 0;
};

double over_ranks(MPI_Comm ranks, MPI_Op operation, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, ranks);
  return value;
}

/// From a fresh Runtime to loaded kernels on the slowest rank.
Figures start_up(MPI_Comm ranks, int rank, const std::string& cache, bool collective) {
  std::vector<Recipe> recipes(kernel_count);
  for (int i = 0; i < kernel_count; ++i) recipes[i] = test::numbered_kernel(i);
  const Runtime runtime({.cache_dir = cache});
  const mpi::Communicator group(ranks, runtime);
  std::atomic<int> on_cache{0};
  std::atomic<int> elsewhere{0};
  const test::Interception counting([&](os::Call, std::string_view path) {
    ++(path.starts_with(cache) ? on_cache : elsewhere);
    return os::Injection{};
  });

  MPI_Barrier(ranks);
  const double start = MPI_Wtime();
  if (collective) {
    group.prepare(recipes);
  } else {
    runtime.compile(recipes);
  }
  const double seconds = MPI_Wtime() - start;
  group.together([] {});  // Waits without spinning.
  return {over_ranks(ranks, MPI_MAX, seconds),
          over_ranks(ranks, MPI_SUM, static_cast<double>(runtime.statistics().compiles)),
          over_ranks(ranks, MPI_SUM, on_cache),
          over_ranks(ranks, MPI_MAX, rank > 0 ? on_cache.load() : 0),
          over_ranks(ranks, MPI_MAX, rank > 0 ? elsewhere.load() : 0)};
}

void measure(MPI_Comm ranks, int rank, int size, const std::string& directory) {
  for (const bool collective : {false, true}) {
    Figures best[2];
    for (int i = 0; i < repetitions; ++i) {
      const std::string cache = fmt::format("{}/{}-{}-{}", directory, size, collective, i);
      for (Figures& figures : best) {  // Cold, and then warm.
        const Figures now = start_up(ranks, rank, cache, collective);
        if (now.seconds < figures.seconds) figures = now;
      }
    }
    if (rank != 0) continue;
    for (const Figures& figures : best) {
      fmt::print("| {:5} | {:5} | {:10} | {:8.2f} | {:8} | {:11} | {:14} | {:14} |\n", size,
                 &figures == best ? "cold" : "warm", collective ? "collective" : "each alone",
                 1e3 * figures.seconds, figures.compiles, figures.cache_calls,
                 figures.follower_cache_calls, figures.follower_other_calls);
    }
  }
}

void run(const std::filesystem::path& parent) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const mpi::Communicator world(MPI_COMM_WORLD);
  std::uint64_t token = os::random_bits();
  MPI_Bcast(&token, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  const std::string directory = parent / fmt::format("kernkeep-bench-{:x}", token);

  if (rank == 0) {
    fmt::print(
        "{} kernels. File-system calls are summed over the ranks, or are the most that one "
        "follower made.\n\n"
        "| Ranks | Cache | Way        |       ms | Compiles | Cache calls | Follower cache | "
        "Follower other |\n| ---: | --- | --- | ---: | ---: | ---: | ---: | ---: |\n",
        kernel_count);
  }
  for (int count = 1;; count = std::min(2 * count, size)) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : 1, 0, &part);
    if (rank < count) measure(part, rank, count, directory);
    world.together([] {});
    MPI_Comm_free(&part);
    if (count == size) break;
  }
  if (rank == 0) std::filesystem::remove_all(directory);
}

}  // namespace
}  // namespace kernkeep::bench

int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  try {
    kernkeep::bench::run(argc > 1 ? std::filesystem::absolute(argv[1])
                                  : std::filesystem::temp_directory_path());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernkeep-bench-mpi: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
