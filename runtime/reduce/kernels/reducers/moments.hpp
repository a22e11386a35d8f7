#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

inline Vec<f64> per_weight(Vec<f64> sum, Vec<f64> weight) {
  return select(mask(weight == 0), {}, sum / weight);
}

/// The divisor of a variance. NumPy divides by 0 where no freedom is left, but its nanvar gives
/// NaN.
template <Nan nan>
Vec<f64> freedom(Vec<f64> weight, const ResultOptions& options) {
  const Vec<f64> left = weight - options.ddof;
  return select(mask(left <= 0), splat(nan == Nan::skip ? __builtin_nan("") : 0.0), left);
}

/// The sums of a PlainVariance. A merge keeps the centre of the heavier side, which takes no
/// division, and lies near enough to the mean if there are few merges.
template <Nan nan>
struct VarianceSnapshot : State {
  Vec<f64> weight;
  Vec<f64> centre;
  Vec<f64> sum;
  Vec<f64> squares;

  void merge(const VarianceSnapshot& other, const ResultOptions&) {
    const Mask moves = mask(weight < other.weight);
    const Vec<f64> light = select(moves, weight, other.weight);
    const Vec<f64> apart = other.centre - centre;
    const Vec<f64> distance = select(mask(light == 0), {}, select(moves, -apart, apart));
    const Vec<f64> light_sum = select(moves, sum, other.sum);
    squares += other.squares + distance * (light_sum + light_sum + light * distance);
    sum += other.sum + light * distance;
    centre = select(moves, other.centre, centre);
    weight += other.weight;
  }

  /// The low bits of a whole number that is added to 2^52 are that number.
  Vec<Index> count() const {
    return reinterpret<Index>(weight + 0x1p52) - __builtin_bit_cast(Index, 0x1p52);
  }

  Vec<f64> finish(Vec<Index>, const ResultOptions& options) const {
    const Vec<f64> spread = squares - sum * (sum / weight);
    return select(mask(spread < 0), {}, spread) / freedom<nan>(weight, options);
  }
};

/// Sums of deviations from a centre that starts at the first value and then follows the mean. One
/// pass is enough, a large mean cancels nothing, and only every few values cost a division.
template <class Source, Nan nan>
class PlainVariance : public State {
 public:
  static constexpr bool flushes = true;
  static constexpr bool primes = true;

  /// Unless values are left out, every lane that will ever have one has it in the first row.
  bool is_primed(Index step) const {
    return (!filters<Source, nan> && step != 0) || !any(is_nan(centre_));
  }

  void prime(const typename Source::Row& row, Mask keep) {
    // A NaN spoils the sums from any centre.
    const Vec<f64> values = convert<f64>(row.value);
    centre_ = select(is_nan(centre_) & keep, select(is_nan(values), {}, values), centre_);
  }

  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    const Vec<f64> deviation = select(keep, subtract_aside(convert<f64>(row.value), centre_), {});
    steps_ -= convert<Steps>(keep);
    sum_ += deviation;
    recent_squares_ += deviation * deviation;
  }

  /// The first value may be far from the rest, but the mean of sixteen will do for a while.
  void flush(Index steps) {
    if (steps != 16 && steps % 64 != 0) return;
    const Vec<f64> weight = steps_taken();
    // A centre near the mean will do, and this way the next step does not wait for a division.
    const Vec<f64> centre = centre_ + sum_ * per_weight(1, weight);
    const Vec<f64> distance = centre - centre_;
    const Mask moves = is_finite(distance);
    move_by(select(moves, distance, {}), weight);
    centre_ = select(moves, centre, centre_);
  }

  void merge(PlainVariance later, const ResultOptions&) {
    end_steps();
    later.end_steps();
    const Vec<f64> from = select(mask(weight_ == 0), later.centre_, centre_);
    const Vec<f64> weight = weight_ + later.weight_;
    const Vec<f64> sum = sum_ + later.sum_ + later.weight_ * (later.centre_ - from);
    const Vec<f64> mean = from + per_weight(sum, weight);
    move_by(mean - centre_, weight_);
    later.move_by(mean - later.centre_, later.weight_);
    centre_ = mean;
    weight_ = weight;
    sum_ += later.sum_;
    squares_ += later.squares_;
  }

  VarianceSnapshot<nan> snapshot() const {
    return {{}, total_weight(), centre_, sum_, squares_ + recent_squares_};
  }
  Vec<Index> count() const { return snapshot().count(); }
  Vec<f64> finish(Vec<Index> count, const ResultOptions& options) const {
    return snapshot().finish(count, options);
  }

  static void fields(auto visit, auto&... states) {
    visit(states.weight_...);
    visit(states.centre_...);
    visit(states.sum_...);
    visit(states.squares_...);
    visit(states.recent_squares_...);
    visit(states.steps_...);
  }

 private:
  Vec<f64> steps_taken() const {
    if constexpr (__is_same(Steps, Index)) return count_as_f64(steps_);
    return convert<f64>(steps_);
  }
  Vec<f64> total_weight() const { return weight_ + steps_taken(); }

  void end_steps() {
    weight_ = total_weight();
    steps_ = 0;
    centre_ = select(mask(weight_ == 0), {}, centre_);
  }

  /// Makes the sums those about a centre that is `distance` further on.
  void move_by(Vec<f64> distance, Vec<f64> weight) {
    const Vec<f64> sum = sum_ - weight * distance;
    squares_ += recent_squares_ - distance * (sum_ + sum);
    recent_squares_ = 0;
    sum_ = sum;
  }

  using Steps = Either<filters<Source, nan>, StepCount<Source>, i32>;

  Vec<f64> weight_{};
  Vec<f64> squares_{};
  Vec<f64> centre_ = __builtin_nan("");  ///< NaN until there is a value.
  Vec<f64> sum_{};
  Vec<f64> recent_squares_{};
  Vec<Steps> steps_{};  ///< The values that `weight_` leaves out.
};

/// Weighted sums of the deviations from a centre, and of their squares. The centre is about the
/// nearest number to the mean, so no value is much nearer, and `spread` cancels at most a few bits.
struct WeightedMoments {
  Vec<f64> weight{};
  Vec<f64> centre{};
  Vec<f64> sum{};
  Vec<f64> squares{};

  void merge(WeightedMoments other) {
    // The mean is measured from the heavier centre. From the lighter one, the rounding of a long
    // way could be more than the whole spread of the heavy values.
    const Mask other_is_heavier =
        mask(__builtin_elementwise_abs(other.weight) > __builtin_elementwise_abs(weight));
    const Vec<f64> pull = select(other_is_heavier, -weight, other.weight) * (other.centre - centre);
    const Vec<f64> mean = select(other_is_heavier, other.centre, centre) +
                          per_weight(sum + other.sum + pull, weight + other.weight);
    move_to(mean);
    other.move_to(mean);
    weight += other.weight;
    sum += other.sum;
    squares += other.squares;
  }

  void move_to(Vec<f64> point) {
    const Vec<f64> distance = point - centre;
    const Vec<f64> moved_sum = sum - weight * distance;
    squares -= distance * (sum + moved_sum);
    sum = moved_sum;
    centre = point;
  }

  /// The sum of squares about the mean itself.
  Vec<f64> spread() const {
    const Vec<f64> about_mean = squares - sum * (sum / weight);
    // Only negative weights make it truly negative. Underflow errs by less than this.
    return select(mask(about_mean < 0) & mask(about_mean > -__DBL_MIN__), {}, about_mean);
  }

  static void fields(auto visit, auto&... moments) {
    visit(moments.weight...);
    visit(moments.centre...);
    visit(moments.sum...);
    visit(moments.squares...);
  }
};

/// One heavy value can move the mean any distance, so the centre moves at every step. The latest
/// few steps are summed apart, so that many light values are not each rounded away.
template <class Source, Nan nan>
class WeightedVariance : public State {
 public:
  static constexpr bool flushes = true;

  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    recent_.merge({select(keep, row.weight, {}), select(keep, convert<f64>(row.value), {})});
  }

  void flush(Index /*steps*/) {
    earlier_.merge(recent_);
    recent_ = {};
  }

  void merge(const WeightedVariance& later, const ResultOptions&) {
    earlier_.merge(later.earlier_);
    recent_.merge(later.recent_);
  }

  Vec<f64> finish(Vec<Index>, const ResultOptions& options) const {
    WeightedMoments all = earlier_;
    all.merge(recent_);
    // `spread` needs a positive weight, so both sides of the quotient may have their sign turned.
    const auto is_negative = mask(all.weight < 0);
    const Vec<f64> divisor =
        select(is_negative, options.ddof - all.weight, freedom<nan>(all.weight, options));
    const Vec<f64> sign = select(is_negative, splat(-1.0), splat(1.0));
    all = {all.weight * sign, all.centre, all.sum * sign, all.squares * sign};
    return select(mask(all.weight == 0), splat(__builtin_nan("")), all.spread() / divisor);
  }

  static void fields(auto visit, auto&... states) {
    WeightedMoments::fields(visit, states.earlier_...);
    WeightedMoments::fields(visit, states.recent_...);
  }

 private:
  WeightedMoments earlier_;
  WeightedMoments recent_;
};

template <class Source, Nan nan>
using Variance =
    Either<Source::weighted, WeightedVariance<Source, nan>, PlainVariance<Source, nan>>;

/// The square root of a variance, or of its snapshot.
template <class Squared>
struct Root : Squared {
  Vec<f64> finish(Vec<Index> count, const ResultOptions& options) const {
    return __builtin_elementwise_sqrt(Squared::finish(count, options));
  }

  auto snapshot() const
    requires requires(Squared squared) { squared.snapshot(); }
  {
    return Root<decltype(Squared::snapshot())>{Squared::snapshot()};
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan nan>
using var = kernels::Variance<Source, nan>;
template <class Source, kernels::Nan nan>
using std = kernels::Root<kernels::Variance<Source, nan>>;
}  // namespace kernkeep::words
