#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kernkeep/dtype.hpp"
#include "kernkeep/export.h"

namespace kernkeep::inline v1 {

/// The built-in operations, named as in NumPy. `count` counts the values that are not NaN. The
/// numbers are stable.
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
};

KERNKEEP_API std::string_view name_of(Op op) noexcept;

/// The operation with this name, in any letter case. Throws Error if there is none.
KERNKEEP_API Op parse_op(std::string_view name);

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

/// What to compute: a built-in operation or the user's own. An immutable value.
class KERNKEEP_API Reducer {
 public:
  Reducer(Op op) noexcept : op_(op) {}
  Reducer(CustomReducer custom);

  /// Exactly one of `op()` and `custom()` is set.
  std::optional<Op> op() const noexcept { return op_; }
  const CustomReducer* custom() const noexcept { return custom_.get(); }

  std::string_view name() const noexcept;
  /// Whether partial results can be merged. Order statistics cannot.
  bool mergeable() const noexcept;

 private:
  std::optional<Op> op_;
  std::shared_ptr<const CustomReducer> custom_;
};

}  // namespace kernkeep::inline v1
