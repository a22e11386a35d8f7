#pragma once

#include "vector.hpp"

namespace kernkeep::kernels {

/// A set of numbers from 1 to a limit, as bits. Each level has a bit for every word of the level
/// below that is not zero, so the next member is found in a few steps however far away it is.
/// 0 and `limit + 1` are always members, and end every search.
class RankSet {
 public:
  static Index words_for(Index limit) { return limit / 32 + Index{2} * most_levels; }

  RankSet(u64* words, Index limit) {
    for (Index i = 0; i < words_for(limit); ++i) words[i] = 0;
    for (Index bits = limit + 2; bits > 1; bits = (bits + 63) / 64) {
      levels_[depth_++] = words;
      words += (bits + 63) / 64;
    }
    insert(0);
    insert(limit + 1);
  }

  void insert(u64 number) {
    for (int level = 0; level < depth_; ++level, number /= 64) {
      levels_[level][number / 64] |= u64{1} << number % 64;
    }
  }

  void erase(u64 number) {
    for (int level = 0;; ++level, number /= 64) {
      u64& word = levels_[level][number / 64];
      word &= ~(u64{1} << number % 64);
      if (word != 0) return;
    }
  }

  /// The nearest member above `number`, or else below it.
  template <bool above>
  u64 nearest(u64 number) const {
    const auto nearest_bit = [](u64 word) {
      return above ? __builtin_ctzll(word) : 63 - __builtin_clzll(word);
    };
    int level = 0;
    for (;; ++level, number /= 64) {
      const u64 side = above ? ~u64{1} << number % 64 : (u64{1} << number % 64) - 1;
      if (const u64 word = levels_[level][number / 64] & side; word != 0) {
        number = number / 64 * 64 + nearest_bit(word);
        break;
      }
    }
    while (level-- > 0) number = number * 64 + nearest_bit(levels_[level][number]);
    return number;
  }

 private:
  static constexpr int most_levels = 6;

  u64* levels_[most_levels];
  int depth_ = 0;
};

}  // namespace kernkeep::kernels
