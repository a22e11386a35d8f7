#include "reduce/oracle/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "reduce/oracle/exact.hpp"

namespace kernkeep::test {
namespace {

using Samples = std::span<const Sample>;
using enum Expected::Kind;

constexpr Number least_normal = std::numeric_limits<double>::min();
constexpr Number least_subnormal = std::numeric_limits<double>::denorm_min();
constexpr Number greatest = std::numeric_limits<double>::max();

Expected just(Number value) { return {exactly, value, value}; }
Expected around(Number value, Number error) { return {within, value - error, value + error}; }

bool is_nan(const Sample& sample) { return std::isnan(sample.value); }
bool is_infinite(const Sample& sample) { return std::isinf(sample.value); }
bool is_true(const Sample& sample) { return sample.value != 0; }

/// As in NumPy, a 64-bit integer becomes a float64 before any float arithmetic.
Number real(Number value) { return static_cast<double>(value); }

/// By halves, which keeps the oracle's own error far below the bounds for any length.
Number total(Samples samples, const auto& term) {
  const std::size_t half = samples.size() / 2;
  if (half > 8) return total(samples.first(half), term) + total(samples.subspan(half), term);
  Number sum = 0;
  for (const Sample& sample : samples) sum += term(sample);
  return sum;
}

Number total_weight(Samples samples) {
  return total(samples, [](const Sample& s) { return s.weight; });
}

Expected float_sum(Samples samples, Number divisor, Number roundoffs) {
  const Number size = total(
      samples, [](const Sample& s) { return is_infinite(s) ? 0 : std::abs(s.weight * s.value); });
  if (divisor == 0) return just(nan);
  if (size > greatest / 2) return {unspecified};
  if (std::ranges::any_of(samples, is_infinite)) {
    double sum = 0;
    for (const Sample& s : samples)
      sum += static_cast<double>(s.weight) * static_cast<double>(s.value);
    return just(sum);
  }
  const Number sum = total(samples, [](const Sample& s) { return s.weight * s.value; });
  const Number underflow = size < least_normal / roundoff ? samples.size() * least_subnormal : 0;
  return around(sum / divisor, (roundoffs * roundoff * size + underflow) / divisor);
}

Expected float_product(Samples samples) {
  Number large = 1;
  Number small = 1;
  double special = 1;  // The signs, zeros and infinities.
  for (const Sample& sample : samples) {
    const Number size = std::abs(sample.value);
    if (size == 0 || is_infinite(sample)) {
      special *= static_cast<double>(sample.value);
      continue;
    }
    (size > 1 ? large : small) *= size;
    if (sample.value < 0) special = -special;
    if (large > greatest / 2 || small < least_normal * 2) return {unspecified};
  }
  if (std::abs(special) != 1) return just(special);
  return around(special * large * small, samples.size() * roundoff * large * small);
}

Expected integer_fold(Samples samples, bool multiply, DType type) {
  std::uint64_t result = multiply ? 1 : 0;
  for (const Sample& sample : samples) {
    result = multiply ? result * bits_of(sample.value) : result + bits_of(sample.value);
  }
  return just(wrap(result, type));
}

Expected spread(Op op, Samples samples, double ddof) {
  if (std::ranges::any_of(samples, is_infinite)) return just(nan);
  const Number weight = total_weight(samples);
  if (weight == 0) return just(nan);
  // Measured from one of the values, so that constant values have no spread at all.
  const Number origin = real(std::ranges::max(samples, {}, &Sample::weight).value);
  const auto shifted = [&](const Sample& s) { return real(s.value) - origin; };
  if (std::ranges::any_of(samples,
                          [&](const Sample& s) { return std::abs(shifted(s)) > 1e149L; })) {
    return {unspecified};
  }
  const Number mean =
      total(samples, [&](const Sample& s) { return s.weight * shifted(s); }) / weight;
  const Number squares = total(samples, [&](const Sample& s) {
    return s.weight * (shifted(s) - mean) * (shifted(s) - mean);
  });
  if (squares > 0 && squares / weight < least_normal / roundoff) return {unspecified};
  if (weight <= ddof) return just(squares == 0 || op != plain_form(op) ? nan : inf);
  const Number variance = squares / (weight - ddof);
  const Number result = plain_form(op) == Op::std ? std::sqrt(variance) : variance;
  return around(result, 2000 * roundoff * result);
}

Expected extreme(Op op, Samples samples, DType type) {
  const Number least = std::ranges::min(samples, below, &Sample::value).value;
  const Number most = std::ranges::max(samples, below, &Sample::value).value;
  if (op != Op::ptp) return just(op == Op::min ? least : most);
  if (!is_float(type)) return just(wrap(bits_of(most) - bits_of(least), type));
  return around(static_cast<double>(most) - static_cast<double>(least), 0);
}

Expected position_of_extreme(Op op, Samples samples) {
  const auto rank = [&](const Sample& s) {
    const Number value = op == Op::argmin ? s.value : -s.value;
    return std::tuple(!is_nan(s), is_nan(s) ? 0 : value, s.position);
  };
  return just(std::ranges::min(samples, {}, rank).position);
}

/// The value at a fractional position among sorted values, moved by `slack` of its larger
/// neighbour.
Number interpolate(const Numbers& sorted, Number position, Number slack) {
  position = std::clamp<Number>(position, 0, sorted.size() - 1);
  const Number a = sorted[static_cast<std::size_t>(std::floor(position))];
  const Number b = sorted[static_cast<std::size_t>(std::ceil(position))];
  if (std::isinf(a) || std::isinf(b)) return a + b;
  const Number size = std::max({std::abs(a), std::abs(b), least_normal});
  return a + (b - a) * (position - std::floor(position)) + slack * size;
}

Expected quantile(Samples samples, Number fraction) {
  Numbers sorted;
  for (const Sample& sample : samples) sorted.push_back(real(sample.value));
  std::ranges::sort(sorted, below);
  const Number position = fraction * (sorted.size() - 1);
  // Sixty-fourths leave nothing to round in the position.
  const bool rounded = fraction * 64 != std::floor(fraction * 64);
  if (!rounded && position == std::floor(position)) {
    return just(sorted[static_cast<std::size_t>(position)]);
  }
  const Number doubt = rounded ? 2 * roundoff * (sorted.size() + 1) : 0;
  const Number low = interpolate(sorted, position - doubt, -2 * roundoff);
  const Number high = interpolate(sorted, position + doubt, 2 * roundoff);
  if (std::isnan(low) || std::isnan(high)) return {not_finite};  // Between the two infinities.
  return {within, low, high};
}

/// One reducer, at one `q` if it takes any.
class Statistic {
 public:
  Statistic(Op op, const Problem& problem, DType type, Number fraction)
      : op_(op), plain_(plain_form(op)), problem_(&problem), type_(type), fraction_(fraction) {}

  Expected of(Samples all, Samples numbers) const {
    const Samples samples = op_ != plain_ || op_ == Op::count ? numbers : all;
    Expected expected = samples.empty() || std::ssize(samples) < problem_->options.min_count
                            ? of_too_few(std::ssize(samples))
                            : of_enough(samples, samples.size() != numbers.size());
    if (is_float(type_)) {
      expected.low = round_to(expected.low, type_);
      expected.high = round_to(expected.high, type_);
    }
    return expected;
  }

 private:
  Expected of_too_few(Index count) const {
    const Options& options = problem_->options;
    if (const auto* fill = std::get_if<double>(&options.fill)) return just(*fill);
    if (const auto* fill = std::get_if<std::int64_t>(&options.fill)) return just(*fill);
    if (const auto* fill = std::get_if<std::uint64_t>(&options.fill)) return just(*fill);
    if (count >= options.min_count) {
      if (plain_ == Op::sum || plain_ == Op::exact_sum) return just(0);
      if (plain_ == Op::count || plain_ == Op::any) return just(0);
      if (plain_ == Op::prod || plain_ == Op::all) return just(1);
    }
    return is_float(type_) ? just(nan) : Expected{error};
  }

  Expected of_enough(Samples samples, bool has_nan) const {
    if (plain_ == Op::first) return just(std::ranges::min(samples, {}, &Sample::position).value);
    if (plain_ == Op::last) return just(std::ranges::max(samples, {}, &Sample::position).value);
    if (has_nan && is_float(type_)) return just(nan);
    const Number roundoffs =
        problem_->weight_type() || size_of(problem_->values.type()) == 8 ? 20 : 4500;
    switch (plain_) {
      case Op::sum:
        return is_float(type_) ? float_sum(samples, 1, roundoffs)
                               : integer_fold(samples, false, type_);
      case Op::prod:
        return is_float(type_) ? float_product(samples) : integer_fold(samples, true, type_);
      case Op::mean:
        return float_sum(samples, total_weight(samples), roundoffs);
      case Op::exact_sum:
      case Op::exact_mean:
        return just(exact_result(plain_, samples, problem_->weights.has_value()));
      case Op::var:
      case Op::std:
        return spread(op_, samples, problem_->options.ddof);
      case Op::min:
      case Op::max:
      case Op::ptp:
        return extreme(plain_, samples, type_);
      case Op::count:
        return just(samples.size());
      case Op::any:
        return just(std::ranges::any_of(samples, is_true) ? 1 : 0);
      case Op::all:
        return just(std::ranges::all_of(samples, is_true) ? 1 : 0);
      case Op::argmin:
      case Op::argmax:
        return position_of_extreme(plain_, samples);
      default:
        return quantile(samples, fraction_);
    }
  }

  Op op_;
  Op plain_;
  const Problem* problem_;
  DType type_;
  Number fraction_;
};

bool takes_q(Op op) { return plain_form(op) == Op::quantile || plain_form(op) == Op::percentile; }

Numbers fractions_for(Op op, const Options& options) {
  if (!takes_q(op)) return {0.5};
  const auto* list = std::get_if<std::vector<double>>(&options.q);
  Numbers fractions =
      list ? Numbers(list->begin(), list->end()) : Numbers{std::get<double>(options.q)};
  for (Number& fraction : fractions) fraction /= plain_form(op) == Op::percentile ? 100 : 1;
  return fractions;
}

}  // namespace

bool Expected::admits(Number value) const {
  if (kind == unspecified || kind == error) return kind == unspecified;
  if (kind == not_finite) return !std::isfinite(value);
  if (std::isnan(low)) return std::isnan(value);
  if (kind == exactly) return value == low && std::signbit(value) == std::signbit(low);
  return low <= value && value <= high;
}

bool Prediction::is_error() const {
  return std::ranges::find(elements, error, &Expected::kind) != elements.end();
}

std::string Prediction::mismatch(const Numbers& values) const {
  if (values.size() != elements.size()) {
    return fmt::format("{} has {} elements, not {}", name_of(op), values.size(), elements.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Expected& expected = elements[i];
    if (expected.admits(values[i])) continue;
    return fmt::format("element {} of {} is {:.20g}, but should be {}", i, name_of(op), values[i],
                       expected.kind == not_finite
                           ? "NaN or infinite"
                           : fmt::format("from {:.20g} to {:.20g}", expected.low, expected.high));
  }
  return {};
}

std::vector<Prediction> predict(std::span<const Op> ops, const Problem& problem) {
  const auto weights = problem.weight_type();
  const Dims reduced = problem.result_shape();
  const Index results = product(reduced);
  std::vector<Prediction> predictions;
  std::vector<std::vector<Statistic>> statistics;
  for (const Op op : ops) {
    const DType type = result_type(op, problem.values.type(), weights);
    const Numbers fractions = fractions_for(op, problem.options);
    statistics.emplace_back();
    for (const Number q : fractions) statistics.back().emplace_back(op, problem, type, q);
    Dims shape;
    if (takes_q(op) && !std::holds_alternative<double>(problem.options.q)) {
      shape.push_back(std::ssize(fractions));
    }
    for (const Index length : reduced) shape.push_back(length);
    predictions.push_back({op, type, shape, std::vector<Expected>(product(shape))});
  }

  Index result = 0;
  std::vector<Sample> numbers;
  problem.for_each_result([&](Samples samples) {
    numbers.clear();
    std::ranges::remove_copy_if(samples, std::back_inserter(numbers), is_nan);
    for (std::size_t i = 0; i < ops.size(); ++i) {
      for (std::size_t k = 0; k < statistics[i].size(); ++k) {
        predictions[i].elements[k * results + result] = statistics[i][k].of(samples, numbers);
      }
    }
    ++result;
  });
  return predictions;
}

Op plain_form(Op op) {
  std::string name(name_of(op));
  const std::size_t at = name.find("nan");
  return at == std::string::npos ? op : parse_op(name.erase(at, 3));
}

bool is_order_statistic(Op op) { return plain_form(op) == Op::median || takes_q(op); }

bool takes_weights(Op op) {
  const Op plain = plain_form(op);
  return plain == Op::sum || plain == Op::mean || plain == Op::var || plain == Op::std ||
         plain == Op::exact_sum || plain == Op::exact_mean;
}

DType result_type(Op op, DType values, std::optional<DType> weights) {
  if (weights) return is_float(values) ? promote(values, *weights) : DType::float64;
  switch (plain_form(op)) {
    case Op::sum:
    case Op::prod:
      if (is_float(values)) return values;
      return is_unsigned(values) ? DType::uint64 : DType::int64;
    case Op::min:
    case Op::max:
    case Op::ptp:
    case Op::first:
    case Op::last:
      return values;
    case Op::count:
    case Op::argmin:
    case Op::argmax:
      return DType::int64;
    case Op::any:
    case Op::all:
      return DType::boolean;
    default:
      return is_float(values) ? values : DType::float64;
  }
}

std::vector<Op> all_ops() {
  std::vector<Op> ops;
  for (int i = 0; name_of(static_cast<Op>(i)) != "unknown"; ++i) ops.push_back(static_cast<Op>(i));
  return ops;
}

}  // namespace kernkeep::test
