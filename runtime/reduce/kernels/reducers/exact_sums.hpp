#pragma once

#include "exact_total.hpp"
#include "state.hpp"

namespace kernkeep::kernels {

/// The true sum or mean of the values, times any weights, rounded once. A mean divides the long
/// integers, since the quotient of two rounded totals can be off by one in the last place.
template <class Source, bool mean>
class ExactSum : public State {
  using Row = typename Source::Row;
  using Value = Lane<typename Source::Type>;
  /// Integers, float16 and float32 need a fifth of the digits.
  using Total = Either<__is_same(Value, f64) || Source::weighted, ExactTotal<-1074, 1024>,
                       ExactTotal<-149 - 52, 128>>;
  using Number = typename Total::Number;
  static constexpr bool sums_weights = mean && Source::weighted;

 public:
  void step(const Row& row, Mask keep, const ResultOptions&) { add<1>(&row, &keep); }

  template <Lanes>
  void step4(const Row (&rows)[4], const Mask (&keep)[4], const ResultOptions&) {
    add<4>(rows, keep);
  }

  void merge(const ExactSum& later, const ResultOptions&) {
    terms_.merge(later.terms_);
    if constexpr (sums_weights) weights_.merge(later.weights_);
  }

  template <class Result>
  Vec<f64> finish_as(Vec<Index> count, Index wanted) const {
    constexpr Rounding rounding = __is_same(Result, f64) ? Rounding::to_nearest : Rounding::to_odd;
    f64 results[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      results[lane] = lane < wanted ? result(lane, count[lane], rounding) : 0;
    }
    // Which NaN an addition gives depends on its order, and on the processor.
    const Vec<f64> values = load_lanes(results);
    return select(is_nan(values), splat(__builtin_nan("")), values);
  }

  static void fields(auto visit, auto&... sums) {
    Total::fields(visit, sums.terms_...);
    if constexpr (sums_weights) Total::fields(visit, sums.weights_...);
  }

 private:
  template <int count>
  void add(const Row* rows, const Mask* keep) {
    const auto add_to = [&](Total& total, auto term) {
      Vec<f64> terms[count];
#pragma unroll
      for (int i = 0; i < count; ++i) terms[i] = select(keep[i], term(rows[i]), splat(-0.0));
      total.add(terms);
    };
    if constexpr (Source::weighted) {
      add_to(terms_, [](const Row& row) { return convert<f64>(row.value) * row.weight; });
      if constexpr (mean) add_to(weights_, [](const Row& row) { return row.weight; });
    } else if constexpr (!is_float<Value> && sizeof(Value) == 8) {
      // Each half fits a float64.
      constexpr Value low = 0xffffffff;
      add_to(terms_, [](const Row& row) { return convert<f64>(row.value & ~low); });
      add_to(terms_, [](const Row& row) { return convert<f64>(row.value & low); });
    } else {
      add_to(terms_, [](const Row& row) { return convert<f64>(row.value); });
    }
  }

  [[gnu::noinline]] f64 result(int lane, Index count, Rounding rounding) const {
    if (count <= 0) return mean ? __builtin_nan("") : 0;
    const auto is_sign = [](f64 outline) { return __builtin_fabs(outline) == 1; };
    Number total;
    const f64 outline = terms_.read(lane, total);
    if constexpr (mean) {
      Number divisor;
      f64 divisor_outline = 1;
      if constexpr (sums_weights) {
        divisor_outline = weights_.read(lane, divisor);
        if (divisor_outline == 0) return __builtin_nan("");
      } else {
        i64 words[] = {count, 0};
        divisor.assign(words, 2, 0);
      }
      if (!is_sign(outline) || !is_sign(divisor_outline)) return outline / divisor_outline;
      return total.divide(divisor, rounding);
    }
    return is_sign(outline) ? total.rounded(rounding) : outline;
  }

  Total terms_;
  [[no_unique_address]] Optional<sums_weights, Total> weights_;
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using exact_sum = kernels::ExactSum<Source, false>;
template <class Source, kernels::Nan>
using exact_mean = kernels::ExactSum<Source, true>;
}  // namespace kernkeep::words
