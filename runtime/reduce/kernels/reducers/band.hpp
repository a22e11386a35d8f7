#pragma once

#include "../simd/selection.hpp"

namespace kernkeep::kernels {

enum class Whereabouts : unsigned char { inside, at_an_edge, outside };

/// The keys between two of a sample, after Floyd and Rivest. Only those are kept of a long row, and
/// the rest are counted, so the row is read once and is not copied. Keys equal to an edge are only
/// counted too, so that ties cost nothing.
template <class Key>
class Band {
 public:
  bool is_set() const { return set_; }
  Index size() const { return size_; }

  /// Of the `size` keys of the sample, the lowest `count` are values. As many spare ones follow.
  /// It stays unset if it would hold too many of the values to be worth it.
  void set_from_sample(Key* sample, Index size, Index count, f64 least, f64 most) {
    // Three and a half standard deviations of a rank, and two vectors, whose values may be alike.
    const f64 margin = 1.75 * __builtin_sqrt(static_cast<f64>(count)) + 2 * lanes;
    const auto low = static_cast<Index>(least * static_cast<f64>(count) - margin);
    const auto high = static_cast<Index>(most * static_cast<f64>(count) + margin);
    if (2 * (high - low) > count || most < least) return;
    Key edges[2] = {lowest<Key>, highest<Key>};
    Wanted wanted[2] = {{low, 0}, {high, 1}};
    select_ranks(sample, sample + size, {0, size}, wanted + (low < 0 ? 1 : 0),
                 wanted + (high < count ? 2 : 1), edges);
    low_ = edges[0];
    high_ = edges[1];
    set_ = true;
  }

  /// Adds those of `keys` that lie inside to `inside`.
  void sift(Vec<Key> keys, Mask keep, Key* inside) {
    const Vec<Count> kept = convert<Count>(keep);
    const Vec<Count> above_low = kept & widened<Key>(mask(keys > low_));
    below_ -= kept & widened<Key>(mask(keys < low_));
    up_to_low_ -= kept & ~above_low;
    up_to_high_ -= kept & ~widened<Key>(mask(keys > high_));
    size_ += compress(inside + size_, keys, above_low & widened<Key>(mask(keys < high_)));
  }

  /// For a key inside, makes `rank` its rank there. For one at an edge, sets `key`.
  Whereabouts locate(Index& rank, Key& key) const {
    if (rank < total(below_) || rank >= total(up_to_high_)) return Whereabouts::outside;
    rank -= total(up_to_low_);
    key = rank < 0 ? low_ : high_;
    return rank >= 0 && rank < size_ ? Whereabouts::inside : Whereabouts::at_an_edge;
  }

 private:
  using Count = Signed<Key>;

  static Index total(Vec<Count> counts) { return __builtin_reduce_add(convert<Index>(counts)); }

  Vec<Count> below_{};
  Vec<Count> up_to_low_{};
  Vec<Count> up_to_high_{};
  Index size_ = 0;
  Key low_{};
  Key high_{};
  bool set_ = false;
};

}  // namespace kernkeep::kernels
