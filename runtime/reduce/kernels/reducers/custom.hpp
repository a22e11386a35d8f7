#pragma once

#include "results.hpp"
#include "state.hpp"

// Runs the user's scalar functions in each lane.
namespace kernkeep::kernels {

/// The user's `T`.
template <class Source>
using Scalar = Either<__is_same(typename Source::Type, Bool), bool, Lane<typename Source::Type>>;

/// A lane for whatever number the user's function returns.
template <class Number>
using LaneFor = Either<__is_floating_point(Number), f64, Either<__is_signed(Number), i64, u64>>;

/// Passes the parameters to a function that takes them.
template <auto function>
auto call(const ResultOptions& options, auto&&... values) {
  if constexpr (requires { function(values..., options.parameters); }) {
    return function(values..., options.parameters);
  } else {
    return function(values...);
  }
}

template <class T>
struct EachLane {
  T lane[lanes];
};

template <class T>
void unzip(EachLane<T>& even, EachLane<T>& odd, const EachLane<T>& a, const EachLane<T>& b) {
  for (int i = 0; i < lanes; ++i) {
    const T* pair = (i < lanes / 2 ? a : b).lane + 2 * i % lanes;
    even.lane[i] = pair[0];
    odd.lane[i] = pair[1];
  }
}

template <class Source, class Own, auto init, auto own_step, auto own_merge, auto own_finish>
class Custom : public State {
  static_assert(__is_trivially_copyable(Own), "State must be plain data");
  static_assert(sizeof(Own) <= 1024, "State must not be larger than 1024 bytes");
  static_assert(alignof(Own) <= alignment, "State must not be aligned to more than 128 bytes");

 public:
  static constexpr bool is_built_in = false;

  void start(const ResultOptions& options) {
    const Own empty = call<init>(options);
    for (Own& state : states_.lane) state = empty;
  }

  void step(const typename Source::Row& row, Mask keep, const ResultOptions& options) {
    for (int l = 0; l < lanes; ++l) {
      if (keep[l] == 0) continue;
      call<own_step>(options, states_.lane[l], static_cast<Scalar<Source>>(row.value[l]));
    }
  }

  /// One copy of the user's code is enough.
  template <Lanes>
  void step4(const typename Source::Row (&rows)[4], const Mask (&keep)[4],
             const ResultOptions& options) {
#pragma nounroll
    for (int i = 0; i < 4; ++i) step(rows[i], keep[i], options);
  }

  void merge(const Custom& later, const ResultOptions& options) {
    for (int l = 0; l < lanes; ++l) {
      Own other = later.states_.lane[l];
      call<own_merge>(options, states_.lane[l], other);
    }
  }

  auto finish(Vec<Index> count, const ResultOptions& options) const {
    using Number = decltype(call<own_finish>(options, Own(states_.lane[0]), Index{}));
    Vec<LaneFor<Number>> results{};
    for (int l = 0; l < lanes; ++l) {
      if (count[l] > 0) results[l] = call<own_finish>(options, Own(states_.lane[l]), +count[l]);
    }
    return results;
  }

  static void fields(auto visit, auto&... customs) { visit(customs.states_...); }

 private:
  EachLane<Own> states_;
};

/// The reducer for a function of the gathered values.
template <class Source, class Result, Nan nan, auto reduce>
class Gathered : public State {
  using T = Scalar<Source>;
  using Number = decltype(call<reduce>(ResultOptions{}, static_cast<T*>(nullptr), Index{}));

  struct Row {
    Lane<typename Source::Type> value[lanes];
    i8 keep[lanes];
  };

 public:
  static constexpr bool mergeable = false;

  static Index workspace_size(Index steps, const Arguments&) {
    return steps * Index{sizeof(Row) + lanes * sizeof(T)};
  }

  void start(const Arguments&, void* workspace) { rows_ = static_cast<Row*>(workspace); }

  void step(const typename Source::Row& row, Mask present, const Arguments&) {
    const Mask keep = filter_.admit(row, present);
    __builtin_memcpy(rows_[steps_].value, &row.value, sizeof(Row::value));
    __builtin_memcpy(rows_[steps_].keep, &keep, sizeof keep);
    ++steps_;
  }

  template <bool /*any_length*/>
  void finish(const Place& place, Vec<Index> /*offered*/) const {
    for (Index lane = 0; lane < place.count; ++lane) {
      finish_lanes(place.of_lane(lane), lane, lane + 1);
    }
  }

  bool finish_row(const Place& place, Index /*offered*/) const {
    finish_lanes(place, 0, lanes);
    return true;
  }

 private:
  void finish_lanes(const Place& place, Index first, Index end) const {
    T* values = reinterpret_cast<T*>(rows_ + steps_);
    Index count = 0;
    for (const Row* row = rows_; row != rows_ + steps_; ++row) {
      for (Index lane = first; lane < end; ++lane) {
        values[count] = static_cast<T>(row->value[lane]);
        count -= row->keep[lane];
      }
    }
    const LaneFor<Number> result =
        count > 0 ? call<reduce>(place.block.arguments->results[0], +values, +count) : Number{};
    deliver<Source, Result>(place, 0, cast<Result>(splat(result)), count);
  }

  Row* rows_ = nullptr;
  Index steps_ = 0;
  [[no_unique_address]] CountingFilter<Source, nan> filter_;
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source>
using element = kernels::Scalar<Source>;
using index = kernels::Index;
template <class Source, class State, auto init, auto step, auto merge, auto finish>
using mergeable = kernels::Custom<Source, State, init, step, merge, finish>;
template <class Source, class Result, kernels::Nan nan, auto reduce>
using gathered = kernels::Gathered<Source, Result, nan, reduce>;
}  // namespace kernkeep::words
