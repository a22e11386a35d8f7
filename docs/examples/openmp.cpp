// Runs a reduction on the host's own OpenMP threads, so that oneTBB starts none.
// c++ -std=c++20 -fopenmp openmp.cpp -lkernkeep

#include <omp.h>

#include <cstdio>
#include <numeric>
#include <vector>

#include <kernkeep/kernkeep.hpp>

namespace {

void on_openmp(std::size_t count, const std::function<void(std::size_t)>& task) {
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < count; ++i) task(i);
}

}  // namespace

int main() try {
  using namespace kernkeep;

  std::vector<double> values(4'000'001);
  std::iota(values.begin(), values.end(), 0.0);

  const Execution openmp{.threads = omp_get_max_threads(), .scheduler = on_openmp};
  const Array mean = reduce(Op::mean, values, {.execution = openmp});
  std::printf("mean %.1f\n", mean.item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
