#pragma once

#include "../simd/network.hpp"
#include "../simd/ordered.hpp"
#include "../simd/selection.hpp"
#include "band.hpp"
#include "ranks.hpp"
#include "state.hpp"

namespace kernkeep::kernels {

/// The reducer for order statistics. It collects keys, with the highest in place of each value that
/// it does not take, and then sorts short lanes side by side or selects within long ones.
template <class Source, class Result, Nan nan, bool median = false>
class Quantiles : public State {
  using T = Lane<typename Source::Type>;
  using Order = Ordered<Either<sizeof(T) < 4, i32, T>, NanGoes::last>;

 public:
  using Key = typename Order::Key;
  static constexpr bool mergeable = false;

  /// The keys, as many spare ones, and what `select_one` lays out after those.
  static Index workspace_size(Index steps, const Arguments& arguments) {
    return 2 * ((steps + 1) * Index{sizeof(Vec<Key>)} +
                fraction_count(arguments) * Index{sizeof(Wanted) + sizeof(Key)});
  }

  void start(const Arguments&, void* workspace) { rows_ = static_cast<Vec<Key>*>(workspace); }

  void step(const typename Source::Row& row, Mask present, const Arguments&) {
    const Mask keep = filter_.admit(row, present);
    const Vec<Key> keys = keys_of(row);
    if (band_.is_set()) {
      band_.sift(keys, keep, this->keys());
    } else {
      rows_[steps_++] = select(keep, keys, splat(highest<Key>));
    }
    if constexpr (nan == Nan::keep && is_float<T>)
      spoilt_ |= widened<Key>(keep & is_nan(row.value));
  }

  /// Each lane is a result.
  template <bool any_length>
  void finish(const Place& place, Vec<Index> offered) const {
    const Vec<Index> count = filter_.count(offered);
    if constexpr (any_length) {
      if (steps_ > short_length) return select_in_each_lane(place, count);
    }
    if (steps_ == 0) rows_[0] = 0;
    sort_lanes(rows_, steps_);
    write_sorted(place, rows_, count, mask(spoilt_));
  }

  /// Takes the steps so far as a sample of one long row, and starts again. From now on it keeps
  /// only the values in a band that very likely holds the quantiles.
  void start_from_sample(const Arguments& arguments) {
    const Index count = filter_.total(steps_ * lanes);
    f64 least = 1;
    f64 most = 0;
    for (Index i = 0; i < fraction_count(arguments); ++i) {
      least = lesser(least, fraction(arguments, i).value);
      most = greater(most, fraction(arguments, i).value);
    }
    band_.set_from_sample(keys(), steps_ * lanes, count, least, most);
    steps_ = 0;
    filter_ = {};
  }

  /// All lanes together are one result. False if a quantile lies outside the band after all.
  bool finish_row(const Place& place, Index offered) const {
    const Index size = band_.is_set() ? band_.size() : steps_ * lanes;
    return select_one(place, keys(), size, filter_.total(offered), any(mask(spoilt_)));
  }

  // These also serve windows, which keep their keys in order themselves.

  struct Neighbours {
    Vec<Key> lower;
    Vec<Key> upper;
  };

  static Index fraction_count(const Arguments& arguments) {
    return median ? 1 : arguments.fraction_count;
  }
  static Fraction fraction(const Arguments& arguments, Index i) {
    return median ? Fraction{0.5, 0, 0, false} : arguments.fractions[i];
  }
  static const RankRule* rule(const Arguments& arguments, Index i) {
    return median ? nullptr : rule_of(arguments, arguments.fractions[i]);
  }

  static Mask takes(const typename Source::Row& row) { return kept<Source, nan>(row, every_lane); }
  static Vec<Key> keys_of(const typename Source::Row& row) {
    return Order::key(convert<Either<sizeof(T) < 4, i32, T>>(row.value));
  }

  static void write(const Place& place, Index which, const Neighbours& keys, Vec<f64> rest,
                    Vec<Index> count, Mask spoilt) {
    deliver_quantile<Source, Result, median>(place, fraction(*place.block.arguments, which),
                                             Order::value(keys.lower), Order::value(keys.upper),
                                             rest, count, spoilt);
  }

  /// Writes every quantile of each lane, whose first `count` rows are its keys in order.
  static void write_sorted(const Place& place, const Vec<Key>* rows, Vec<Index> count,
                           Mask spoilt) {
    const auto* sorted = reinterpret_cast<const Key*>(rows);
    const auto at = [&](Vec<i32> ranks) {
      if (!any(mask(ranks != ranks[0]))) return rows[ranks[0]];
      i32 each[lanes];
      __builtin_memcpy(each, &ranks, sizeof each);
      return from_lanes<Key>([&](int lane) { return sorted[each[lane] * lanes + lane]; });
    };
    const Arguments& arguments = *place.block.arguments;
    for (Index i = 0; i < fraction_count(arguments); ++i) {
      const LaneRanks ranks(count, fraction(arguments, i).value, rule(arguments, i));
      write(place, i, {at(ranks.lower), at(ranks.upper)}, ranks.rest, count, spoilt);
    }
  }

 private:
  Key* keys() const { return reinterpret_cast<Key*>(rows_); }

  void select_in_each_lane(const Place& place, Vec<Index> count) const {
    Key* column = keys() + steps_ * lanes;
    for (Index lane = 0; lane < place.count; ++lane) {
      for (Index i = 0; i < steps_; ++i) column[i] = keys()[i * lanes + lane];
      select_one(place.of_lane(lane), column, steps_, count[lane], spoilt_[lane] != 0);
    }
  }

  /// The `size` keys are those in the band, or else the lowest `count` of them are values. As many
  /// spare ones follow them.
  bool select_one(const Place& place, Key* column, Index size, Index count, bool spoilt) const {
    const Arguments& arguments = *place.block.arguments;
    const Index fractions = fraction_count(arguments);
    auto* wanted =
        reinterpret_cast<Wanted*>(rows_ + 2 * (band_.is_set() ? size / lanes + 1 : steps_));
    auto* found = reinterpret_cast<Key*>(wanted + 2 * fractions);
    Wanted* last = wanted;
    for (Index slot = 0; slot < 2 * fractions; ++slot) {
      const Ranks ranks(count, fraction(arguments, slot / 2).value, rule(arguments, slot / 2));
      Index rank = slot % 2 == 0 ? ranks.lower : ranks.upper;
      found[slot] = 0;
      if (count == 0 || spoilt) continue;
      const Whereabouts where =
          band_.is_set() ? band_.locate(rank, found[slot]) : Whereabouts::inside;
      if (where == Whereabouts::outside) return false;
      if (where == Whereabouts::inside) *last++ = {rank, slot};
    }
    select_ranks(column, column + size, {0, size}, wanted, last, found);
    for (Index i = 0; i < fractions; ++i) {
      const Ranks ranks(count, fraction(arguments, i).value, rule(arguments, i));
      write(place, i, {found[2 * i], found[2 * i + 1]}, ranks.rest, count,
            splat<i8>(spoilt ? -1 : 0));
    }
    return true;
  }

  Vec<Key>* rows_ = nullptr;
  Index steps_ = 0;
  Vec<Signed<Key>> spoilt_{};
  Band<Key> band_;
  [[no_unique_address]] CountingFilter<Source, nan> filter_;
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Result, kernels::Nan nan>
using quantile = kernels::Quantiles<Source, Result, nan>;
template <class Source, class Result, kernels::Nan nan>
using median = kernels::Quantiles<Source, Result, nan, true>;
}  // namespace kernkeep::words
