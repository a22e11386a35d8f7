#pragma once

#include "source.hpp"

namespace kernkeep::kernels {

/// The base of a mergeable reducer's state, which is `lanes` independent states side by side. A new
/// one stands for no values. Beside these defaults it has:
///
///     void step(const Row& row, Mask keep, const Arguments&);  // Lanes not kept do not change.
///     void merge(const State& later, const Arguments&);
///     Vec<any number> finish(Vec<Index> count, const Arguments&) const;
///     static void fields(auto visit, auto&... states);  // visit(states.member...) for each member
struct State {
  void start(const Arguments&) {}
  /// Called after every few steps, to move what they added to where it loses no accuracy.
  void settle() {}
};

enum class Nan : unsigned char { keep, skip };

/// Decides which values a reducer takes, and counts them unless it takes all.
template <class Source, Nan nan>
class Tally {
 public:
  /// Returns the lanes to take, of those that hold a value.
  Mask admit(const typename Source::Row& row, Mask present) {
    if constexpr (Source::masked) present &= row.where;
    if constexpr (skips) present &= ~is_nan(row.value);
    if constexpr (counts) count_ = select(present, count_ + 1, count_);
    return present;
  }

  void merge(const Tally& later) {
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

  static void fields(auto visit, auto&... tallies) {
    if constexpr (counts) visit(tallies.count_...);
  }

 private:
  static constexpr bool skips = nan == Nan::skip && is_float<typename Source::Type>;
  static constexpr bool counts = Source::masked || skips;

  [[no_unique_address]] Optional<counts, Vec<Index>> count_{};
};

}  // namespace kernkeep::kernels
