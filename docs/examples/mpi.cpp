// Ranks share one compile of a kernel, and reduce an array of which each holds a piece.
//
//     mpirun -n 3 ./mpi

#include <cstdint>
#include <iostream>
#include <kernkeep/mpi.hpp>
#include <numeric>
#include <vector>

namespace kk = kernkeep;

namespace {

void run(int rank) {
  const kk::mpi::Communicator world(MPI_COMM_WORLD);

  // One rank reads or compiles this, and sends it to the others.
  const kk::Kernel kernel = world.prepare(kk::Recipe{.language = kk::Language::c,
                                                     .source = "int answer(void) { return 42; }",
                                                     .entries = {"answer"}});

  // If this throws on one rank, it throws on all.
  std::vector<double> piece;
  world.together([&] {
    piece.resize(1000);
    std::iota(piece.begin(), piece.end(), 1000.0 * rank);
  });

  const std::vector<kk::Array> results = world.run({{kk::Op::mean, kk::Op::argmax}}, piece);

  std::uint64_t compiles = kk::Runtime::global().statistics().compiles;
  MPI_Allreduce(MPI_IN_PLACE, &compiles, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank != 0) return;
  std::cout << "mean " << results[0].item<double>() << ", largest at "
            << results[1].item<std::int64_t>() << ", answer " << kernel.function<int()>("answer")()
            << "; " << compiles << " compiles in all\n";
}

}  // namespace

int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    run(rank);
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << error.what() << '\n';  // Every rank has the same error.
    status = 1;
  }
  MPI_Finalize();
  return status;
}
