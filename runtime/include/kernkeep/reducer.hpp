#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernkeep/dtype.hpp"
#include "kernkeep/export.h"
#include "kernkeep/windows.hpp"

namespace kernkeep::inline v1 {

namespace engine {
struct ReducerDetails;
}

/// The built-in operations, named as in NumPy. `count` counts the values that are not NaN, and
/// the exact forms give the true result, rounded once. The numbers are stable.
enum class Op : std::uint8_t {
  sum,
  prod,
  mean,
  var,
  std,
  min,
  max,
  ptp,
  count,
  any,
  all,
  argmin,
  argmax,
  median,
  quantile,
  percentile,
  nansum,
  nanprod,
  nanmean,
  nanvar,
  nanstd,
  nanmin,
  nanmax,
  nanargmin,
  nanargmax,
  nanmedian,
  nanquantile,
  nanpercentile,
  first,
  last,
  nanfirst,
  nanlast,
  exact_sum,
  exact_mean,
  exact_nansum,
  exact_nanmean,
};

KERNKEEP_API std::string_view name_of(Op op) noexcept;

/// The operation with this name, in any letter case. Throws Error if there is none.
KERNKEEP_API Op parse_op(std::string_view name);

/// How a quantile is estimated from the values, named as in NumPy. The numbers are stable.
enum class QuantileMethod : std::uint8_t {
  linear,
  lower,
  higher,
  nearest,
  midpoint,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

KERNKEEP_API std::string_view name_of(QuantileMethod method) noexcept;

/// The method with this name, in any letter case. Throws Error if there is none.
KERNKEEP_API QuantileMethod parse_quantile_method(std::string_view name);

/// A reducer written in C++. `source` sees the element type as `T`, and `Index`, a 64-bit integer.
/// It defines either a mergeable reducer:
///
///     struct State { double squares; };
///     State init(const double* p) { return {0}; }
///     void step(State& s, T x, const double* p) { s.squares += double(x) * x; }
///     void merge(State& s, const State& other, const double* p) { s.squares += other.squares; }
///     double finish(const State& s, Index n, const double* p) { return sqrt(s.squares / n); }
///
/// or a function of the gathered values, which it may reorder:
///
///     double reduce(T* values, Index n, const double* p) { return values[n - 1] - values[0]; }
///
/// `p` is `Options::parameters`, and a function that does not need it may leave it out.
struct CustomReducer {
  enum class Kind : std::uint8_t { mergeable, gathered };

  std::string name = "custom";
  std::string source{};
  Kind kind = Kind::mergeable;
  DType result = DType::float64;
  /// How many run-time parameters the source reads.
  int parameters = 0;
  bool skip_nan = false;

  bool operator==(const CustomReducer&) const = default;
};

/// Nothing, one number, or a list: `.q = 90` or `.q = {0.1, 0.9}`.
struct Quantiles : std::variant<std::monostate, double, std::vector<double>> {
  using variant::variant;
  Quantiles() = default;
  Quantiles(int q) : variant(static_cast<double>(q)) {}
  Quantiles(std::initializer_list<double> list) : variant(std::vector<double>(list)) {}
};

/// What to compute: a built-in operation or the user's own. An immutable value.
class KERNKEEP_API Reducer {
 public:
  using Scalar = std::variant<std::monostate, double, std::int64_t, std::uint64_t>;

  Reducer(Op op) noexcept : op_(op) {}
  Reducer(CustomReducer custom);

  /// The same reducer with an option of its own, in place of that in `Options`.
  Reducer with_q(Quantiles q) const;
  Reducer with_ddof(double ddof) const;
  Reducer with_min_count(std::int64_t min_count) const;
  Reducer with_fill(Scalar fill) const;
  Reducer with_parameters(std::vector<double> parameters) const;
  /// NumPy's `initial`: one more value for sum, prod, min or max, in the result's type.
  Reducer with_initial(Scalar initial) const;
  /// NumPy's `dtype`: the values are converted to it as they are read. Sums, products, means and
  /// variances are also returned in it.
  Reducer with_dtype(DType type) const;
  /// NumPy's `method`. Throws Error unless this is a quantile or a percentile.
  Reducer with_method(QuantileMethod method) const;
  /// For an order statistic of int64 values, such as the ticks of times: the nearest int64, found
  /// without a float. A median rounds a half towards zero, and a quantile up, as NumPy does.
  Reducer with_whole_result() const;
  /// Says that `q` was a float32. Methods that choose between values then find the position in that
  /// type, as NumPy does: of 11 values, 0.7f is at 7 and not just below.
  Reducer with_float32_q() const;
  /// A result for each window along one axis, by default the last, so that it has the input's
  /// shape. In a list, either every reducer has windows, of any sizes, or none has.
  Reducer with_windows(Windows windows) const;

  /// Exactly one of `op()` and `custom()` is set.
  std::optional<Op> op() const noexcept { return op_; }
  const CustomReducer* custom() const noexcept { return custom_; }

  std::string_view name() const noexcept;
  /// Whether partial results can be merged. Order statistics cannot.
  bool mergeable() const noexcept;

  /// For kernkeep's own components. Null for a built-in operation with no option of its own.
  const engine::ReducerDetails* details() const noexcept { return details_.get(); }

 private:
  Reducer with(engine::ReducerDetails&& details) const;

  std::optional<Op> op_;
  const CustomReducer* custom_ = nullptr;  // Owned by `details_`.
  std::shared_ptr<const engine::ReducerDetails> details_;
};

}  // namespace kernkeep::inline v1
