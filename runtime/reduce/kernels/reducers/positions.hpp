#pragma once

#include "extremes.hpp"

namespace kernkeep::kernels {

/// Ties go to the lowest position, in whatever order the values come.
template <class Source, bool high>
class ArgExtreme : public State {
  using T = Lane<typename Source::Type>;
  using Goal = End<T, high>;
  using Key = typename Goal::Key;
  using Rows = typename Source::Row[4];

 public:
  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    Vec<Key> keys = Goal::key(row.value + T{0});                       // The two zeros tie,
    keys = select(is_nan(row.value), splat<Key>(~Goal::worst), keys);  // and so do all NaNs.
    offer(keys, row.position, keep);
  }

  template <Lanes kind>
  void step4(const Rows& rows, const Mask (&keep)[4], const ResultOptions& options) {
    const auto rises = [&](int i) { return rows[i].position[0] < rows[i + 1].position[0]; };
    if constexpr (kind == Lanes::one_result) {
      if (dismisses(rows, keep)) [[likely]]
        return;
    } else if (!rises(0) || !rises(1) || !rises(2)) [[unlikely]] {
#pragma unroll
      for (int i = 0; i < 4; ++i) step(rows[i], keep[i], options);
      return;
    }
    const auto entrant = [&](int i) { return Entrant{rows[i], keep[i]}; };
    const Entrant winner = duel(duel(entrant(0), entrant(1)), duel(entrant(2), entrant(3)));
    step(winner.row, winner.keep, options);
    if constexpr (kind == Lanes::one_result) note_record();
  }

  void merge(const ArgExtreme& later, const ResultOptions&) {
    offer(later.best_, later.position_, -1);
  }
  Vec<Index> finish(Vec<Index>, const ResultOptions&) const { return position_; }

  bool keeps_positions_in(const void* member) const { return member == &position_; }

  static void fields(auto visit, auto&... extremes) {
    visit(extremes.position_...);
    visit(extremes.best_...);
  }

 private:
  struct Entrant {
    typename Source::Row row;
    Mask keep;
  };

  /// True also where either is NaN.
  static Mask challenges(Vec<T> a, Vec<T> b) { return ~mask(high ? a <= b : a >= b); }

  static Entrant duel(Entrant first, const Entrant& later) {
    const Mask beats = challenges(later.row.value, first.row.value) & ~is_nan(first.row.value);
    const Mask wins = later.keep & (beats | ~first.keep);
    first.row.value = select(wins, later.row.value, first.row.value);
    first.row.position = select(wins, later.row.position, first.row.position);
    return {first.row, first.keep | later.keep};
  }

  /// Few values set a record, so one comparison dismisses most rows.
  bool dismisses(const Rows& rows, const Mask (&keep)[4]) const {
    if (rows[0].position[0] < record_position_) return false;  // They may win a tie.
    const auto rivals = [&](int i) {
      return widened<T>(keep[i] & challenges(rows[i].value, record_));
    };
    return __builtin_reduce_or(rivals(0) | rivals(1) | rivals(2) | rivals(3)) >= 0 ||
           record_ != record_;
  }

  /// Finds the best of all lanes, which is harder to beat than that of each.
  void note_record() {
    const Key best = high ? __builtin_reduce_max(best_) : __builtin_reduce_min(best_);
    record_position_ =
        __builtin_reduce_min(select(mask(best_ == best), position_, splat(highest<Index>)));
    record_ = Goal::value(best)[0];
  }

  void offer(Vec<Key> keys, Vec<Index> positions, Mask keep) {
    const Vec<Index> earlier_tie =
        widened<Index>(mask(keys == best_)) & widened<Index>(mask(positions < position_));
    const Mask wins = mask((widened<Index>(Goal::beats(keys, best_)) | earlier_tie) < 0);
    position_ = select(keep & wins, positions, position_);
    best_ = select(keep, Goal::better(best_, keys), best_);
  }

  Vec<Index> position_ = highest<Index>;
  Vec<Key> best_ = Goal::worst;
  // Some value that was taken. It only saves work, so it is no field.
  Index record_position_ = highest<Index>;
  T record_{};
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using argmin = kernels::ArgExtreme<Source, false>;
template <class Source, kernels::Nan>
using argmax = kernels::ArgExtreme<Source, true>;
}  // namespace kernkeep::words
