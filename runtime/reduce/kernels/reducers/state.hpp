#pragma once

#include "../simd/source.hpp"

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
/// one stands for no values, and unless it has over 1 KiB its steps come before its first merge. It
/// has these, each of the first three with a last argument `const ResultOptions&`:
///
///     void step(const Row& row, Mask keep);  // Lanes that are not kept do not change.
///     void merge(const State& later);
///     Vec<any number> finish(Vec<Index> count) const;
///     static void fields(auto visit, auto&... states);  // visit(states.member...) for each member
///
/// It may have a `start(const ResultOptions&)`, and a faster way to take four steps:
///
///     template <Lanes> void step4(const Row (&rows)[4], const Mask (&keep)[4]);
///
/// One that must know the type of its result, or finishes lane by lane, has this for `finish`. Only
/// the first `wanted` lanes matter:
///
///     template <class Result> Vec<any number> finish_as(Vec<Index> count, Index wanted) const;
///
/// For labels, one that flushes may have a step that needs none: `void step_unflushed(row, keep)`.
///
/// Windows copy, merge and finish a state at every step. It may give them a cheaper one, that has
/// only `merge` and `finish` and is merged at most twice: `Any snapshot() const`.
///
/// One that reads `row.position` must have `bool keeps_positions_in(const void* member) const`.
/// One that counts its values anyway saves a second count by having a `Vec<Index> count() const`.
struct State {
  /// Whether to call `flush(steps)` every few steps, to move what they added to where it is safe.
  /// `steps` counts those of the current run, and is 0 between runs.
  static constexpr bool flushes = false;
  /// Whether it must see the first value of each lane before it takes it. While `is_primed(step)`
  /// is false, it is shown the rows of each chunk beforehand, in order: `prime(row, keep)`.
  static constexpr bool primes = false;
  /// Whether it has `is_decided()`, a Mask of the lanes whose result no further value can change.
  static constexpr bool decides = false;
  /// Whether a step is so little work that the processor's own prefetcher keeps up with it.
  static constexpr bool is_light = false;
  /// Whether a step is harmless for any value, even one that the user has left out.
  static constexpr bool is_built_in = true;
};

enum class Nan : unsigned char { keep, skip };

/// Whether a reducer leaves some of the values that it is offered out.
template <class Source, Nan nan>
inline constexpr bool filters =
    Source::masked || (nan == Nan::skip && is_float<typename Source::Type>);

/// The lanes to take, of those that hold a value.
template <class Source, Nan nan>
Mask kept(const typename Source::Row& row, Mask present) {
  if constexpr (Source::masked) present &= row.where;
  if constexpr (nan == Nan::skip) present &= ~is_nan(row.value);
  return present;
}

/// Counts steps in lanes as wide as the values, where those are narrow. Without mask registers, it
/// costs more to change the width of a mask than to use it.
template <class Source>
using StepCount = Either<sizeof(typename Source::Type) == 8, i64, i32>;

/// Cheaper than `convert`, since a count is below 2^52: it is then the low bits of their sum.
inline Vec<f64> count_as_f64(Vec<Index> count) {
  return reinterpret<f64>(count | __builtin_bit_cast(Index, 0x1p52)) - 0x1p52;
}

/// Decides which values a reducer takes, and counts them unless it takes all. A mergeable reducer
/// takes only a few thousand steps between merges, so it can count those in a narrow `Recent`.
template <class Source, Nan nan, class Recent = Index, bool counting = true>
class CountingFilter {
 public:
  Mask admit(const typename Source::Row& row, Mask present) {
    present = kept<Source, nan>(row, present);
    if constexpr (counts) recent_ -= convert<Recent>(present);
    return present;
  }

  /// Counts values that were taken without asking.
  void add(Vec<u32> taken) {
    if constexpr (narrow) {
      merged_ += convert<Index>(taken);
    } else if constexpr (counts) {
      recent_ += convert<Recent>(taken);
    }
  }

  void merge(const CountingFilter& later) {
    if constexpr (narrow) {
      merged_ += later.count({});
    } else if constexpr (counts) {
      recent_ += later.recent_;
    }
  }

  /// Takes on the count of a filter of any width.
  void copy_count(const auto& other) {
    if constexpr (counts) recent_ = other.count({});
  }

  /// How many were taken of the `offered`.
  Vec<Index> count(Vec<Index> offered) const {
    if constexpr (counts) offered = convert<Index>(recent_);
    if constexpr (narrow) offered += merged_;
    return offered;
  }

  /// The same, for all lanes together.
  Index total(Index offered) const {
    if constexpr (counts) offered = __builtin_reduce_add(count({}));
    return offered;
  }

  static void fields(auto visit, auto&... each) {
    if constexpr (counts) visit(each.recent_...);
    if constexpr (narrow) visit(each.merged_...);
  }

 private:
  static constexpr bool counts = counting && filters<Source, nan>;
  static constexpr bool narrow = counts && sizeof(Recent) < sizeof(Index);

  [[no_unique_address]] Optional<narrow, Vec<Index>> merged_{};
  [[no_unique_address]] Optional<counts, Vec<Recent>> recent_{};
};

}  // namespace kernkeep::kernels
