#pragma once

#include "../simd/ordered.hpp"
#include "state.hpp"

namespace kernkeep::kernels {

/// One end of the order of `T`. NaN lies beyond it, and so wins.
template <class T, bool high>
struct End : Ordered<T, high ? NanGoes::last : NanGoes::first> {
  using Key = typename Ordered<T, NanGoes::last>::Key;
  static constexpr Key worst = high ? lowest<Key> : highest<Key>;

  static Mask beats(Vec<Key> a, Vec<Key> b) { return mask(high ? a > b : a < b); }
  static Vec<Key> better(Vec<Key> a, Vec<Key> b) {
    return high ? __builtin_elementwise_max(a, b) : __builtin_elementwise_min(a, b);
  }
};

template <class Source, bool high>
class Extreme : public State {
  using Goal = End<typename Source::Type, high>;

 public:
  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    best_ = select(keep, Goal::better(best_, Goal::key(row.value)), best_);
  }
  void merge(const Extreme& later, const ResultOptions&) {
    best_ = Goal::better(best_, later.best_);
  }
  auto finish(Vec<Index>, const ResultOptions&) const { return Goal::value(best_); }
  static void fields(auto visit, auto&... extremes) { visit(extremes.best_...); }

 private:
  Vec<typename Goal::Key> best_ = Goal::worst;
};

template <class Source>
using Min = Extreme<Source, false>;
template <class Source>
using Max = Extreme<Source, true>;

template <class Source>
class Range : public State {
 public:
  void step(const typename Source::Row& row, Mask keep, const ResultOptions& options) {
    min_.step(row, keep, options);
    max_.step(row, keep, options);
  }

  void merge(const Range& later, const ResultOptions& options) {
    min_.merge(later.min_, options);
    max_.merge(later.max_, options);
  }

  auto finish(Vec<Index> count, const ResultOptions& options) const {
    using T = Lane<typename Source::Type>;
    using Wrapping = Either<is_float<T>, T, Unsigned<T>>;
    return reinterpret<Wrapping>(max_.finish(count, options)) -
           reinterpret<Wrapping>(min_.finish(count, options));
  }

  static void fields(auto visit, auto&... ranges) {
    Min<Source>::fields(visit, ranges.min_...);
    Max<Source>::fields(visit, ranges.max_...);
  }

 private:
  Min<Source> min_;
  Max<Source> max_;
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using min = kernels::Min<Source>;
template <class Source, kernels::Nan>
using max = kernels::Max<Source>;
template <class Source, kernels::Nan>
using ptp = kernels::Range<Source>;
}  // namespace kernkeep::words
