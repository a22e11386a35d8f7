// Adds up the field that conftest.py writes, on 1, 2, 3, 4 and 6 of six ranks: by rows, by columns
// and in uneven blocks with halos.

#include <array>
#include <cmath>
#include <fstream>
#include <iostream>

#include "kernkeep/mpi.hpp"

namespace kernkeep::test {
namespace {

using Pair = std::array<std::int64_t, 2>;

struct Ocean {
  explicit Ocean(const char* path) {
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit);
    const auto read = [&](auto* items, std::size_t count) {
      file.read(reinterpret_cast<char*>(items), static_cast<std::streamsize>(count * 8));
    };
    read(shape.data(), 2);
    read(&total, 1);
    temperature.resize(shape[0] * shape[1]);
    area.resize(shape[1]);
    read(temperature.data(), temperature.size());
    read(area.data(), area.size());
  }

  Pair shape{};
  double total = 0;
  std::vector<double> temperature;
  std::vector<double> area;
};

/// Whether this rank gets the total, with offsets and without.
bool is_exact(const mpi::Communicator& ranks, int rank, const Ocean& ocean, Pair grid, int halo) {
  const Pair place{rank / grid[1], rank % grid[1]};
  const auto cut = [&](int axis, int next) {
    const std::int64_t i = place[axis] + next;
    return ocean.shape[axis] * i * i / (grid[axis] * grid[axis]);
  };
  const Pair first{cut(0, 0), cut(1, 0)};
  const Pair own{cut(0, 1) - first[0], cut(1, 1) - first[1]};
  const Pair held{own[0] + 2L * halo, own[1] + 2L * halo};
  std::vector<double> values(held[0] * held[1], NAN);
  for (std::int64_t row = 0; row < own[0]; ++row) {
    std::copy_n(&ocean.temperature[(first[0] + row) * ocean.shape[1] + first[1]], own[1],
                &values[(halo + row) * held[1] + halo]);
  }
  const View inside =
      View(values.data(), held).slice(0, {halo, halo + own[0]}).slice(1, {halo, halo + own[1]});
  const Input piece = Input(inside).weighted(View(&ocean.area[first[1]], {own[1]}));
  const Array unplaced = ranks.reduce(Op::exact_sum, piece);
  const Array placed = ranks.reduce(Op::exact_sum, piece, {}, {first, ocean.shape});
  return unplaced.item<double>() == ocean.total && placed.item<double>() == ocean.total;
}

int count_exact_splits(const Ocean& ocean, int rank) {
  const mpi::Communicator world(MPI_COMM_WORLD);
  int exact = 0;
  for (const Pair grid : {Pair{1, 1}, Pair{1, 2}, Pair{3, 1}, Pair{2, 2}, Pair{2, 3}}) {
    const std::int64_t size = grid[0] * grid[1];
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, 0, &some);
    if (rank < size) {
      const mpi::Communicator ranks(some);
      for (const auto& [split, halo] : {std::pair{Pair{size, 1}, 0}, {{1, size}, 0}, {grid, 2}}) {
        int right = is_exact(ranks, rank, ocean, split, halo) ? 1 : 0;
        MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, some);
        exact += right;
      }
      MPI_Comm_free(&some);
    }
    world.together([] {});  // The idle ranks sleep here.
  }
  return exact;
}

}  // namespace
}  // namespace kernkeep::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int exact = kernkeep::test::count_exact_splits(kernkeep::test::Ocean(argv[1]), rank);
  if (rank == 0) std::cout << exact << " splits gave the exact total\n";
  MPI_Finalize();
}
