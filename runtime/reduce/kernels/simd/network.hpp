#pragma once

#include "vector.hpp"

namespace kernkeep::kernels {

/// A bitonic sorting network. It holds a part of eight rows in registers for three stages at a
/// time, since storing a row takes longer than comparing it.
template <class Key>
class Network {
#ifdef __AVX512F__
  static constexpr int register_size = 64;
#elif defined(__AVX2__)
  static constexpr int register_size = 32;
#else
  static constexpr int register_size = 16;
#endif
  static constexpr int width = register_size / sizeof(Key);
  using Part = Key __attribute__((ext_vector_type(width), may_alias));

 public:
  Network(Vec<Key>* rows, Index count) : rows_(rows), count_(count) {}

  void sort() {
    // Each round merges pairs of sorted runs, of `size` rows together. The first also sorts those.
    for (Index size = 8; size / 2 < count_; size *= 2) {
      // A last run that has no partner stays as it is.
      const Index unpaired = count_ & (size - 1);
      const Index end = size > 8 && unpaired <= size / 2 ? count_ - unpaired : count_;
      for (Index span = size; span > 1; span /= 8) {
        const Index step = span > 8 ? span / 8 : 1;
        for (Index i = 0; i + step < end; i += ((i + 1) & (step - 1)) != 0 ? 1 : 7 * step + 1) {
          exchange(i, step, span, size);
        }
      }
    }
  }

 private:
  static void order(Part& low, Part& high) {
    const Part least = __builtin_elementwise_min(low, high);
    high = __builtin_elementwise_max(low, high);
    low = least;
  }

  /// The stages whose rows are under `span` apart, for eight rows that are `step` apart.
  void exchange(Index first, Index step, Index span, Index size) {
    // A merge starts by meeting each row of one run with its mirror image in the other.
    const bool mirrors = span == size;
    const Index upper = mirrors ? first ^ (step - 1) : first;
    Part* at[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const Index row = (j < 4 ? first : upper) + j * step;
      at[j] = reinterpret_cast<Part*>(row < count_ ? rows_ + row : &beyond_);
    }
    for (int part = 0; part < lanes / width; ++part) {
      Part r[8];
#pragma unroll
      for (int j = 0; j < 8; ++j) r[j] = at[j][part];
      const auto stage = [&](int flipped, int bit) {
#pragma unroll
        for (int j = 0; j < 8; ++j) {
          if ((j & bit) == 0) order(r[j], r[j ^ flipped]);
        }
      };
      if (size == 8) {
        stage(1, 1);
        stage(3, 2);
        stage(1, 1);
      }
      if (mirrors) {
        stage(7, 4);
      } else if (span > 4) {
        stage(4, 4);
      }
      if (span > 2) stage(2, 2);
      stage(1, 1);
#pragma unroll
      for (int j = 0; j < 8; ++j) at[j][part] = r[j];
    }
  }

  Vec<Key>* rows_;
  Index count_;
  Vec<Key> beyond_ = highest<Key>;  ///< Stands for every row past the last.
};

/// Sorts each lane down `rows`. No branch depends on the values, so ties and sorted runs cost what
/// random values do.
template <class Key>
void sort_lanes(Vec<Key>* rows, Index count) {
  // A few rows, or a few more than a power of two, are not worth a round of the network.
  const Index power = Index{1} << (63 - __builtin_clzll(static_cast<u64>(count) | 1));
  Index merged = count > 8 && count - power < 4 ? power : count;
  if (count < 7) merged = 1;
  Network<Key>(rows, merged).sort();
  for (Index next = merged; next < count; ++next) {
    Vec<Key> least = rows[next];
    for (Index i = next; i > 0; --i) {
      rows[i] = __builtin_elementwise_max(rows[i - 1], least);
      least = __builtin_elementwise_min(rows[i - 1], least);
    }
    rows[0] = least;
  }
}

}  // namespace kernkeep::kernels
