#include "data.hpp"

#include <sys/mman.h>

#include <new>
#include <utility>

namespace kernkeep::bench {

Settings settings() {
  Settings all = Settings::from_environment();
  all.cache_dir = KERNKEEP_BENCH_KERNELS;
  return all;
}

const Runtime& runtime() {
  static const Runtime shared(settings());
  return shared;
}

template <class T>
std::span<const T> noise() {
  static const std::span<const T> values = [] {
    const std::size_t count = sizeof(T) == 8 ? 100'000'000 : 1 << 26;
    void* memory = ::operator new(count * sizeof(T), std::align_val_t{2 << 20});
    ::madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    const std::span<T> all(static_cast<T*>(memory), count);
    std::uint64_t state = 1;
    for (T& value : all) {
      state = state * 6364136223846793005 + 1442695040888963407;  // Knuth's MMIX generator.
      value = static_cast<T>(static_cast<double>(state >> 11) * 0x1p-53);
    }
    return all;
  }();
  return values;
}
template std::span<const float> noise();
template std::span<const double> noise();

Reduction reduction_of(const std::vector<Op>& ops, Options options, int threads) {
  options.execution.threads = threads;
  return {{ops.begin(), ops.end()}, std::move(options), runtime()};
}

Prepared::Prepared(Reduction reduction, Input input)
    : reduction_(std::move(reduction)), input_(std::move(input)), results_(reduction_.run(input_)) {
  for (const Array& result : results_) outputs_.push_back(result.output());
}

void Prepared::time(benchmark::State& state) const {
  while (state.KeepRunning()) run();
}

}  // namespace kernkeep::bench
