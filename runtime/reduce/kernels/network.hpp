#pragma once

#include "vector.hpp"

namespace kernkeep::kernels {

/// Sorts each lane down `rows`, by Batcher's merge exchange (Knuth, Algorithm 5.2.2M). No branch
/// depends on the values, so ties and sorted runs cost what random values do.
template <class Key>
void sort_lanes(Vec<Key>* rows, Index count) {
  if (count < 2) return;
  const Index top = Index{1} << (63 - __builtin_clzll(static_cast<u64>(count - 1)));
  for (Index bit = top; bit > 0; bit /= 2) {
    Index distance = bit;
    Index side = 0;
    for (Index span = top; span >= bit; distance = span - bit, span /= 2, side = bit) {
      // Every row whose `bit` is `side` meets the one `distance` below it.
      for (Index i = side; i + distance < count; i = (((i | bit) + 1) & ~bit) | side) {
        const Vec<Key> a = rows[i];
        const Vec<Key> b = rows[i + distance];
        rows[i] = __builtin_elementwise_min(a, b);
        rows[i + distance] = __builtin_elementwise_max(a, b);
      }
    }
  }
}

}  // namespace kernkeep::kernels
