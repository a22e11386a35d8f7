#pragma once

#include "source.hpp"

namespace kernkeep::kernels {

/// Such a reducer fits in no registers, and is kept in the workspace: a thread's stack may be
/// small.
template <class Reducer>
inline constexpr bool is_large = sizeof(Reducer) > 4096;

/// What the lanes are. Positions rise through the four rows of `step4` at `one_result`.
enum class Lanes : unsigned char { own_results, one_result };

/// The sum of `term(0)` to `term(3)`, in which no addition waits for the four rows before.
inline Vec<f64> sum_of_four(auto term) {
  return add_aside(term(0), term(1)) + add_aside(term(2), term(3));
}

/// The base of a mergeable reducer's state, which is `lanes` independent states side by side. A new
/// one stands for no values. It has:
///
///     void step(const Row& row, Mask keep, const ResultOptions&);  // Lanes not kept do not
///     change. void merge(const State& later, const ResultOptions&); Vec<any number>
///     finish(Vec<Index> count, const ResultOptions&) const; static void fields(auto visit,
///     auto&... states);  // visit(states.member...) for each member
///
/// And it may have a `start(const ResultOptions&)`, and a faster way to take four steps:
///
///     template <Lanes> void step4(const Row (&rows)[4], const Mask (&keep)[4], const
///     ResultOptions&);
struct State {
  /// Whether to call `flush()` every few steps, to move what they added to where it is safe.
  static constexpr bool flushes = false;
};

enum class Nan : unsigned char { keep, skip };

/// Decides which values a reducer takes, and counts them unless it takes all.
template <class Source, Nan nan>
class CountingFilter {
 public:
  /// Returns the lanes to take, of those that hold a value.
  Mask admit(const typename Source::Row& row, Mask present) {
    if constexpr (Source::masked) present &= row.where;
    if constexpr (skips) present &= ~is_nan(row.value);
    if constexpr (counts) count_ = select(present, count_ + 1, count_);
    return present;
  }

  void merge(const CountingFilter& later) {
    if constexpr (counts) count_ += later.count_;
  }

  /// How many were taken of the `offered`.
  Vec<Index> count(Vec<Index> offered) const {
    if constexpr (counts) offered = count_;
    return offered;
  }

  /// The same, for all lanes together.
  Index total(Index offered) const {
    if constexpr (counts) offered = __builtin_reduce_add(count_);
    return offered;
  }

  static void fields(auto visit, auto&... filters) {
    if constexpr (counts) visit(filters.count_...);
  }

 private:
  static constexpr bool skips = nan == Nan::skip && is_float<typename Source::Type>;
  static constexpr bool counts = Source::masked || skips;

  [[no_unique_address]] Optional<counts, Vec<Index>> count_{};
};

}  // namespace kernkeep::kernels
