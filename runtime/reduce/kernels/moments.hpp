#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

/// Sums of deviations from a centre that starts at the first value and then follows the mean. One
/// pass is enough, a large mean cancels nothing, and only every few values cost a division.
template <class Source, Nan nan>
class Variance : public State {
 public:
  static constexpr bool flushes = !Source::weighted;

  void step(const typename Source::Row& row, Mask keep, const ResultOptions& options) {
    const Vec<f64> values = convert<f64>(row.value);
    if constexpr (Source::weighted) {
      // One heavy value can move the mean any distance, so the centre cannot wait.
      Variance one;
      one.weight_ = select(keep, row.weight, {});
      one.centre_ = select(keep, values, {});
      merge(one, options);
    } else {
      centre_ = select(keep & mask(steps_ == 0), values, centre_);
      const Vec<f64> deviation = select(keep, values - centre_, {});
      steps_ = select(keep, steps_ + 1, steps_);
      sum_ += deviation;
      recent_squares_ += deviation * deviation;
    }
  }

  template <Lanes>
    requires(!Source::weighted)
  void step4(const typename Source::Row (&rows)[4], const Mask (&keep)[4], const ResultOptions&) {
    if (const Mask empty = mask(steps_ == 0); any(empty)) [[unlikely]] {
#pragma unroll
      for (int i = 3; i >= 0; --i)
        centre_ = select(empty & keep[i], convert<f64>(rows[i].value), centre_);
    }
    Vec<f64> deviations[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      deviations[i] = select(keep[i], convert<f64>(rows[i].value) - centre_, {});
      steps_ = select(keep[i], steps_ + 1, steps_);
    }
    sum_ += sum_of_four([&](int i) { return deviations[i]; });
    recent_squares_ += sum_of_four([&](int i) { return deviations[i] * deviations[i]; });
  }

  void flush() {
    // A centre near the mean will do, and this way the next step does not wait for a division.
    move_to(centre_ + sum_ * per_weight(1, convert<f64>(steps_)), convert<f64>(steps_));
  }

  void merge(Variance later, const ResultOptions&) {
    count_steps();
    later.count_steps();
    const Vec<f64> from = select(mask(weight_ == 0), later.centre_, centre_);
    const Vec<f64> weight = weight_ + later.weight_;
    const Vec<f64> sum = sum_ + later.sum_ + later.weight_ * (later.centre_ - from);
    const Vec<f64> mean = from + per_weight(sum, weight);
    move_to(mean, weight_);
    later.move_to(mean, later.weight_);
    weight_ = weight;
    sum_ += later.sum_;
    squares_ += later.squares_;
  }

  Vec<f64> finish(Vec<Index>, const ResultOptions& options) const {
    const Vec<f64> weight = total_weight();
    const Vec<f64> spread = (squares_ + recent_squares_) - sum_ * (sum_ / weight);
    const Vec<f64> freedom = weight - options.ddof;
    // NumPy divides by 0 where no freedom is left, but its nanvar gives NaN.
    const Vec<f64> none = nan == Nan::skip ? __builtin_nan("") : 0.0;
    const Mask rounded_below_zero = Source::weighted ? Mask{} : mask(spread < 0);
    return select(rounded_below_zero, {}, spread) / select(mask(freedom <= 0), none, freedom);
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
  static Vec<f64> per_weight(Vec<f64> sum, Vec<f64> weight) {
    return select(mask(weight == 0), {}, sum / weight);
  }

  Vec<f64> total_weight() const { return weight_ + convert<f64>(steps_); }

  void count_steps() {
    weight_ = total_weight();
    steps_ = 0;
  }

  void move_to(Vec<f64> centre, Vec<f64> weight) {
    const Vec<f64> distance = centre - centre_;
    const Vec<f64> sum = sum_ - weight * distance;
    squares_ += recent_squares_ - distance * (sum_ + sum);
    recent_squares_ = 0;
    sum_ = sum;
    centre_ = centre;
  }

  Vec<f64> weight_{};
  Vec<f64> centre_{};
  Vec<f64> sum_{};
  Vec<f64> squares_{};
  Vec<f64> recent_squares_{};
  /// The values that `weight_` leaves out. All of a state's steps come before its first merge.
  Vec<i32> steps_{};
};

template <class Source, Nan nan>
struct Deviation : Variance<Source, nan> {
  Vec<f64> finish(Vec<Index> count, const ResultOptions& options) const {
    return __builtin_elementwise_sqrt(Variance<Source, nan>::finish(count, options));
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan nan>
using var = kernels::Variance<Source, nan>;
template <class Source, kernels::Nan nan>
using std = kernels::Deviation<Source, nan>;
}  // namespace kernkeep::words
