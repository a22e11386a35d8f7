#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

/// A sum that wraps, or one of values so narrow that f64 has digits to spare.
template <class T>
class PlainTotal {
 public:
  void add(Vec<T> values) { total_ += values; }
  void add_unflushed(Vec<T> values) { add(values); }
  void merge(const PlainTotal& later) { total_ += later.total_; }
  Vec<T> value() const { return total_; }
  Vec<T> rough_value() const { return total_; }
  static void fields(auto visit, auto&... totals) { visit(totals.total_...); }

 private:
  Vec<T> total_{};
};

/// A sum whose error does not grow with its length. Only every few values pay for that.
class CompensatedTotal {
 public:
  void add(Vec<f64> values) { recent_ += values; }

  /// Dekker's fast two-sum. It is exact unless a value is larger than the total, and then loses at
  /// most one rounding of that value, so the error still does not grow.
  void add_unflushed(Vec<f64> values) {
    const Vec<f64> sum = total_ + values;
    error_ += values - (sum - total_);
    total_ = sum;
  }

  /// Knuth's two-sum: `error_` gains exactly what the rounding of `total_` lost.
  void flush() {
    const Vec<f64> sum = total_ + recent_;
    const Vec<f64> part = sum - total_;
    error_ += (total_ - (sum - part)) + (recent_ - part);
    total_ = sum;
    recent_ = 0;
  }

  void merge(const CompensatedTotal& later) {
    flush();
    recent_ = later.total_;
    flush();
    recent_ = later.recent_;
    error_ += later.error_;
  }

  /// An infinity on the way makes the error NaN, though the total may be right.
  Vec<f64> value() const { return (total_ + recent_) + select(is_finite(error_), error_, {}); }
  /// With one more rounding, but between two flushes only one addition.
  Vec<f64> rough_value() const {
    return (total_ + select(is_finite(error_), error_, {})) + recent_;
  }

  static void fields(auto visit, auto&... totals) {
    visit(totals.total_...);
    visit(totals.error_...);
    visit(totals.recent_...);
  }

 private:
  Vec<f64> total_{};
  Vec<f64> error_{};
  Vec<f64> recent_{};
};

template <class Number, bool is_mean>
struct SumSnapshot : State {
  Vec<Number> total;

  void merge(const SumSnapshot& other, const ResultOptions&) { total += other.total; }
  Vec<Number> finish(Vec<Index> count, const ResultOptions&) const {
    if constexpr (is_mean) return total / count_as_f64(count);
    return total;
  }
};

/// The sum of the values, times any weights, as a `Number`.
template <class Source, class Number>
class SumAs : public State {
  using Value = Lane<typename Source::Type>;
  static constexpr bool wide = sizeof(typename Source::Type) == 8 || Source::weighted;
  using Total = Either<is_float<Number> && wide, CompensatedTotal, PlainTotal<Number>>;

 public:
  static constexpr bool flushes = __is_same(Total, CompensatedTotal);
  static constexpr bool is_light = is_float<Value> && Source::as_stored && !Source::weighted;

  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    total_.add(terms(row, keep));
  }
  void step_unflushed(const typename Source::Row& row, Mask keep) {
    total_.add_unflushed(terms(row, keep));
  }
  template <Lanes>
    requires is_float<Number> || (sizeof(Value) <= 2)
  void step4(const typename Source::Row (&rows)[4], const Mask (&keep)[4], const ResultOptions&) {
    if constexpr (is_float<Number>) {
      total_.add(sum_of_four([&](int i) { return terms(rows[i], keep[i]); }));
    } else {
      // Four narrow integers cannot overflow the next type, so only their sum is widened all the
      // way.
      using Next = Either<sizeof(Value) == 1, i16, i32>;
      const auto term = [&](int i) { return convert<Next>(select(keep[i], rows[i].value, {})); };
      total_.add(convert<Number>(term(0) + term(1) + term(2) + term(3)));
    }
  }
  void flush(Index /*steps*/) { total_.flush(); }
  void merge(const SumAs& later, const ResultOptions&) { total_.merge(later.total_); }
  Vec<Number> finish(Vec<Index>, const ResultOptions&) const { return total_.value(); }
  SumSnapshot<Number, false> snapshot() const { return {{}, total_.rough_value()}; }
  static void fields(auto visit, auto&... sums) { Total::fields(visit, sums.total_...); }

 private:
  /// Zero in the lanes that are not kept. It is put there while the mask has the width of the
  /// values.
  static Vec<Number> terms(const typename Source::Row& row, Mask keep) {
    if constexpr (Source::weighted)
      return select(keep, convert<Number>(row.value) * row.weight, {});
    return convert<Number>(select(keep, row.value, {}));
  }

  Total total_;
};

template <class Source>
using Sum = SumAs<Source, Either<is_float<typename Source::Type> || Source::weighted, f64, u64>>;

template <class Source>
struct PlainMean : SumAs<Source, f64> {
  Vec<f64> finish(Vec<Index> count, const ResultOptions& options) const {
    return SumAs<Source, f64>::finish(count, options) / count_as_f64(count);
  }
  SumSnapshot<f64, true> snapshot() const { return {{}, SumAs<Source, f64>::snapshot().total}; }
};

template <class Source>
class WeightedMean : public State {
 public:
  static constexpr bool flushes = true;

  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    terms_.add(select(keep, convert<f64>(row.value) * row.weight, {}));
    weights_.add(select(keep, row.weight, {}));
  }

  void step_unflushed(const typename Source::Row& row, Mask keep) {
    terms_.add_unflushed(select(keep, convert<f64>(row.value) * row.weight, {}));
    weights_.add_unflushed(select(keep, row.weight, {}));
  }

  void flush(Index /*steps*/) {
    terms_.flush();
    weights_.flush();
  }

  void merge(const WeightedMean& later, const ResultOptions&) {
    terms_.merge(later.terms_);
    weights_.merge(later.weights_);
  }

  Vec<f64> finish(Vec<Index>, const ResultOptions&) const {
    const Vec<f64> weight = weights_.value();
    return select(mask(weight == 0), splat(__builtin_nan("")), terms_.value() / weight);
  }

  static void fields(auto visit, auto&... means) {
    CompensatedTotal::fields(visit, means.terms_...);
    CompensatedTotal::fields(visit, means.weights_...);
  }

 private:
  CompensatedTotal terms_;
  CompensatedTotal weights_;
};

template <class Source>
using Mean = Either<Source::weighted, WeightedMean<Source>, PlainMean<Source>>;

template <class Source>
class Product : public State {
 public:
  using Number = Either<is_float<typename Source::Type>, f64, u64>;

  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    product_ = select(keep, product_ * convert<Number>(row.value), product_);
  }
  void merge(const Product& later, const ResultOptions&) { product_ *= later.product_; }
  Vec<Number> finish(Vec<Index>, const ResultOptions&) const { return product_; }
  static void fields(auto visit, auto&... products) { visit(products.product_...); }

 private:
  Vec<Number> product_ = 1;
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using sum = kernels::Sum<Source>;
template <class Source, kernels::Nan>
using prod = kernels::Product<Source>;
template <class Source, kernels::Nan>
using mean = kernels::Mean<Source>;
}  // namespace kernkeep::words
