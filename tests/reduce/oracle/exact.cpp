#include "reduce/oracle/exact.hpp"

#include <cmath>
#include <numeric>

namespace kernkeep::test {
namespace {

/// A sum kept as numbers whose bits do not overlap, in rising order of size: Shewchuk's expansion.
/// The engine uses integers instead. No float64 overflows or underflows a Number here.
class Expansion {
 public:
  void add(Number value) {
    if (value == 0) return;
    std::size_t kept = 0;
    for (const Number part : parts_) {
      const Number sum = value + part;
      const Number of_part = sum - value;
      const Number lost = (value - (sum - of_part)) + (part - of_part);
      if (lost != 0) parts_[kept++] = lost;
      value = sum;
    }
    parts_.resize(kept);
    if (value != 0) parts_.push_back(value);
  }

  /// This, less `factor` times `other`.
  Expansion less(Number factor, const Expansion& other) const {
    Expansion rest = *this;
    for (const Number part : other.parts_) {
      const Number product = factor * part;
      rest.add(-product);
      rest.add(-std::fma(factor, part, -product));
    }
    return rest;
  }

  /// Within a few units of the last place, and of the right sign.
  Number roughly() const { return std::accumulate(parts_.rbegin(), parts_.rend(), Number{0}); }

 private:
  Numbers parts_;
};

class Total {
 public:
  void add(Number value) {
    if (std::isfinite(value)) finite.add(value);
    if (value == 0 || !std::isfinite(value)) special_ += static_cast<double>(value);
    if (value > 0) special_ += 0.0;
  }

  bool is_special() const { return special_ != 0 || finite.roughly() == 0; }
  /// The total if it is zero or not finite, or else its sign.
  Number outline() const {
    return is_special() ? special_ : std::copysign(Number{1}, finite.roughly());
  }

  Expansion finite;

 private:
  double special_ = -0.0;
};

bool is_odd(Number value) {
  int exponent = 0;
  const Number fraction = std::frexp(value, &exponent);
  const Number half = std::ldexp(fraction, std::numeric_limits<Number>::digits - 1);
  return half != std::floor(half);
}

Number odd_quotient(const Expansion& total, const Expansion& divisor) {
  const auto shortfall = [&](Number guess) {
    return total.less(guess, divisor).roughly() / divisor.roughly();
  };
  Number guess = total.roughly() / divisor.roughly();
  for (Number error = shortfall(guess); error != 0;) {
    const Number next = std::nextafter(guess, error > 0 ? HUGE_VALL : -HUGE_VALL);
    const Number next_error = shortfall(next);
    if (next_error != 0 && (next_error > 0) != (error > 0)) return is_odd(guess) ? guess : next;
    guess = next;
    error = next_error;
  }
  return guess;
}

}  // namespace

Number exact_result(Op op, std::span<const Sample> samples, bool weighted) {
  Total total;
  Total divisor;
  for (const Sample& sample : samples) {
    total.add(weighted ? static_cast<double>(sample.value) * static_cast<double>(sample.weight)
                       : sample.value);
    if (op == Op::exact_mean) divisor.add(weighted ? static_cast<double>(sample.weight) : 1);
  }
  if (op == Op::exact_sum) divisor.add(1);
  if (divisor.outline() == 0) return std::numeric_limits<Number>::quiet_NaN();
  if (total.is_special() || divisor.is_special()) return total.outline() / divisor.outline();
  return odd_quotient(total.finite, divisor.finite);
}

}  // namespace kernkeep::test
