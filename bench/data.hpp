#pragma once

// What the benchmarks of reductions share.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "harness.hpp"
#include "kernkeep/kernkeep.hpp"

namespace kernkeep::bench {

using Index = std::int64_t;

/// Those of the environment, but with a cache in the build tree.
Settings settings();
const Runtime& runtime();

/// 10^8 doubles or 2^26 floats, uniform from 0 to 1, on huge pages as NumPy's large arrays are.
/// They are made on first use.
template <class T>
std::span<const T> noise();

/// A reduction on one thread, unless `threads` says otherwise.
Reduction reduction_of(const std::vector<Op>& ops, Options options = {}, int threads = 1);

/// A reduction with its kernels loaded and its outputs allocated.
class Prepared {
 public:
  Prepared(Reduction reduction, Input input);

  void run() const { reduction_.run(input_, outputs_); }
  /// Runs the iterations of a benchmark.
  void time(benchmark::State& state) const;
  const Array& result() const { return results_.front(); }

 private:
  Reduction reduction_;
  Input input_;
  std::vector<Array> results_;
  std::vector<Output> outputs_;
};

/// Throws unless a plain loop gave what kernkeep did, so that like is timed against like.
template <class T>
void require_agreement(std::span<const T> plain, const Array& ours) {
  const auto close = [](T a, T b) { return std::abs(a - b) <= 1e-3 * std::abs(b); };
  if (!std::ranges::equal(plain, ours.values<T>(), close)) {
    throw std::logic_error("a plain loop and kernkeep disagree");
  }
}

}  // namespace kernkeep::bench
