#pragma once

#include "results.hpp"
#include "state.hpp"

namespace kernkeep::kernels {

template <class Kind>
struct SnapshotOf {
  using Type = Kind;
};
template <class Kind>
  requires requires(Kind state) { state.snapshot(); }
struct SnapshotOf<Kind> {
  using Type = decltype(Kind().snapshot());
};

/// A State with its count, and the type and number of its result.
template <int slot, class Source, class Kind, class Result, Nan nan,
          class Recent = StepCount<Source>>
class Statistic {
  template <int, class, class, class, Nan, class>
  friend class Statistic;

 public:
  using StateType = Kind;
  using Snapshot = Statistic<slot, Source, typename SnapshotOf<Kind>::Type, Result, nan, Index>;

  static constexpr bool flushes = Kind::flushes;
  static constexpr bool primes = Kind::primes;
  static constexpr bool decides = Kind::decides;
  static constexpr Nan nan_policy = nan;
  static constexpr bool is_light = Kind::is_light && !filters<Source, nan>;

  void start(const Arguments& arguments) {
    if constexpr (requires { state_.start(arguments.results[slot]); })
      state_.start(arguments.results[slot]);
  }

  void step(const typename Source::Row& row, Mask present, const Arguments& arguments) {
    state_.step(row, filter_.admit(row, present), arguments.results[slot]);
  }

  template <Lanes kind>
  void step4(const typename Source::Row (&rows)[4], const Arguments& arguments) {
    const auto admit = [&](int i) { return filter_.admit(rows[i], every_lane); };
    const Mask keep[4] = {admit(0), admit(1), admit(2), admit(3)};
    if constexpr (requires { state_.template step4<kind>(rows, keep, arguments.results[slot]); }) {
      state_.template step4<kind>(rows, keep, arguments.results[slot]);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) state_.step(rows[i], keep[i], arguments.results[slot]);
    }
  }

  void flush(Index steps) {
    if constexpr (flushes) state_.flush(steps);
  }

  bool is_primed(Index step) const {
    if constexpr (primes) return state_.is_primed(step);
    return true;
  }

  void prime(const typename Source::Row& row, Mask present) {
    if constexpr (primes) state_.prime(row, kept<Source, nan>(row, present));
  }

  /// Values that are not read are not counted, so they are all read if the count matters.
  Mask is_decided(const Arguments& arguments) const {
    return arguments.results[slot].fill_rule.least_count > 1 ? Mask{} : state_.is_decided();
  }

  void merge(const Statistic& later, const Arguments& arguments) {
    state_.merge(later.state_, arguments.results[slot]);
    filter_.merge(later.filter_);
  }

  void take_snapshot(Snapshot& snapshot) const {
    if constexpr (requires { state_.snapshot(); }) {
      snapshot.state_ = state_.snapshot();
    } else {
      snapshot.state_ = state_;
    }
    snapshot.filter_.copy_count(filter_);
  }

  void finish(const Place& place, Vec<Index> offered) const {
    Vec<Index> count = filter_.count(offered);
    if constexpr (counts_itself) count = state_.count();
    deliver<Source, Result>(place, slot, cast<Result>(values(place, count)), count);
  }

  /// For a loop that filters the values and steps the state itself, and so must count them.
  Kind& state() { return state_; }
  static const ResultOptions& options_in(const Arguments& arguments) {
    return arguments.results[slot];
  }
  void add_counts(Vec<u32> taken) { filter_.add(taken); }

  bool keeps_positions_in(const void* member) const {
    if constexpr (requires { state_.keeps_positions_in(member); })
      return state_.keeps_positions_in(member);
    return false;
  }

  static void fields(auto visit, auto&... statistics) {
    Kind::fields(visit, statistics.state_...);
    Filter::fields(visit, statistics.filter_...);
  }

 private:
  static constexpr bool counts_itself = requires(Kind state) { state.count(); };
  using Filter = CountingFilter<Source, nan, Recent, !counts_itself>;

  auto values(const Place& place, Vec<Index> count) const {
    if constexpr (requires { state_.template finish_as<Result>(count, place.count); }) {
      return state_.template finish_as<Result>(count, place.count);
    } else {
      return state_.finish(count, place.block.arguments->results[slot]);
    }
  }

  [[no_unique_address]] Kind state_;
  [[no_unique_address]] Filter filter_;
};

/// The reducer that feeds any number of Statistics from one pass.
template <class... Statistics>
struct Fused : Statistics... {
  using Snapshot = Fused<typename Statistics::Snapshot...>;

  static constexpr bool mergeable = true;
  static constexpr bool flushes = (Statistics::flushes || ...);
  static constexpr bool primes = (Statistics::primes || ...);
  static constexpr bool decides = (Statistics::decides && ...);
  static constexpr bool is_light = (Statistics::is_light && ...);

  static Index workspace_size(Index /*steps*/, const Arguments&) {
    return is_large<Fused> ? sizeof(Fused) : 0;
  }

  void start(const Arguments& arguments, void* /*workspace*/) {
    (Statistics::start(arguments), ...);
  }

  void step(const auto& row, Mask present, const Arguments& arguments) {
    (Statistics::step(row, present, arguments), ...);
  }

  template <Lanes kind>
  void step4(const auto& rows, const Arguments& arguments) {
    (Statistics::template step4<kind>(rows, arguments), ...);
  }

  void flush(Index steps) { (Statistics::flush(steps), ...); }

  bool is_primed(Index step) const { return (Statistics::is_primed(step) && ...); }
  void prime(const auto& row, Mask present) { (Statistics::prime(row, present), ...); }

  Mask is_decided(const Arguments& arguments) const {
    return (Statistics::is_decided(arguments) & ...);
  }

  void merge(const Fused& later, const Arguments& arguments) {
    (Statistics::merge(later, arguments), ...);
  }

  void take_snapshot(Snapshot& snapshot) const { (Statistics::take_snapshot(snapshot), ...); }

  template <bool /*any_length*/>
  void finish(const Place& place, Vec<Index> offered) const {
    (Statistics::finish(place, offered), ...);
  }

  /// Calls `visit` with a null pointer to each Statistic.
  static void for_each(auto visit) { (visit(static_cast<Statistics*>(nullptr)), ...); }

  bool keeps_positions_in(const void* member) const {
    return (Statistics::keeps_positions_in(member) || ...);
  }

  template <class... Selves>
  static void fields(auto visit, Selves&... selves) {
    (fields_of<Statistics>(visit, selves...), ...);
  }

 private:
  template <class One>
  static void fields_of(auto visit, auto&... selves) {
    One::fields(visit, part<One>(selves)...);
  }
  template <class One>
  static One& part(Fused& self) {
    return self;
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <int slot, class Source, class Result, kernels::Nan nan, class State>
using result = kernels::Statistic<slot, Source, State, Result, nan>;
template <class... Results>
using together = kernels::Fused<Results...>;
}  // namespace kernkeep::words
