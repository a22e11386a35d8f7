#pragma once

// The reductions as docs/reductions.md defines them, one value at a time in long double.

#include <span>
#include <string>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/oracle/problem.hpp"

namespace kernkeep::test {

/// What one element of a result may be.
struct Expected {
  enum class Kind : std::uint8_t {
    within,       ///< From `low` to `high`, or NaN if they are.
    exactly,      ///< `low`, with its sign if it is zero.
    not_finite,   ///< NaN or an infinity.
    unspecified,  ///< Something overflows or underflows on the way, so no bound holds.
    error,        ///< Missing, in a type that has no NaN.
  };
  Kind kind;
  Number low = 0;
  Number high = 0;

  bool admits(Number value) const;
};

/// What one result may be.
struct Prediction {
  Op op;
  DType type;
  Dims shape;
  std::vector<Expected> elements{};

  /// Whether the reduction must throw.
  bool is_error() const;
  /// Describes the first of `values` that is wrong. Empty if none is.
  std::string mismatch(const Numbers& values) const;
};

std::vector<Prediction> predict(std::span<const Op> ops, const Problem& problem);

/// The operation that `op` is the NaN-skipping form of, or else `op`.
Op plain_form(Op op);
bool is_order_statistic(Op op);
bool takes_weights(Op op);
DType result_type(Op op, DType values, std::optional<DType> weights = {});
std::vector<Op> all_ops();

}  // namespace kernkeep::test
