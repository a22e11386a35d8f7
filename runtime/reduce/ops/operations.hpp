#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "kernkeep/reducer.hpp"

// The table of built-in operations. The engine, the bindings and the command all read it. An
// enumerator's number finds its row, and has no other meaning.
namespace kernkeep::inline v1::engine {

/// The type of a result, from that of the values.
enum class Yields : std::uint8_t {
  total,       ///< A float's own, or else the widest integer of its sign.
  real,        ///< A float's own, or else float64.
  same,        ///< The values' own.
  difference,  ///< The same, but bool has none.
  index,       ///< int64
  truth,       ///< bool
};

/// What a reducer gives for no values.
enum class OfNothing : std::uint8_t {
  identity,
  nan,
  missing,  ///< As NumPy has it, an error along an axis of length 0.
};

/// How `initial` joins a result.
enum class Join : std::uint8_t { none, add, multiply, minimum, maximum };

struct OpInfo {
  Op op;
  std::string_view name;
  /// What it computes, as in "the sum".
  std::string_view summary;
  Yields yields;
  OfNothing of_nothing;
  Join join = Join::none;
  bool takes_weights = false;
  bool takes_ddof = false;
  /// Whether NumPy's `dtype` is the type of the result, as well as of the values.
  bool dtype_is_result = false;
  /// Its result is rounded once, so the host may not convert it afterwards.
  bool exact = false;
  bool needs_positions = false;
  /// It needs all of its values at once, so it is not mergeable.
  bool order_statistic = false;
  /// The highest `q`, or 0 if it takes none.
  double q_scale = 0;
  bool skips_nan = false;
  /// Its word in a recipe, which a header in kernels/ defines. By default its name.
  std::string_view word{};
  /// Raise it when that word's results or states change. Only its own kernels are then made anew.
  int revision = 1;
  /// The form that keeps NaN, which may be this one.
  Op plain{};
};

/// Every operation, the NaN-skipping forms too, in the order of their numbers.
std::span<const OpInfo> operations();

/// Throws Error for a number that names no operation.
const OpInfo& info_of(Op op);

/// A custom reducer has the row of its kind, in which `op`, `name` and `yields` mean nothing.
const OpInfo& info_of(const Reducer& reducer);

inline bool takes_q(const Reducer& reducer) { return info_of(reducer).q_scale != 0; }

inline bool divides_by_weights(const Reducer& reducer) {
  return info_of(reducer).takes_weights && info_of(reducer).of_nothing == OfNothing::nan;
}

inline bool skips_nan(const Reducer& reducer) {
  return reducer.custom() ? reducer.custom()->skip_nan : info_of(reducer).skips_nan;
}

}  // namespace kernkeep::inline v1::engine
