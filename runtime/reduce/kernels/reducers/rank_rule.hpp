#pragma once

// A quantile method, as numbers. The host and the kernels both compile this file.
namespace kernkeep::kernels {

/// What becomes of a position that lies between two ranks, or on one.
enum class Snap : unsigned char {
  none,
  down,
  up,
  to_even,     ///< The nearest rank, and at a tie the even one.
  to_middle,   ///< Halfway between the two, unless it is on one.
  up_or_half,  ///< Up, and from a rank itself halfway to the next.
  up_to_odd,   ///< Up, and from an even rank itself to the next.
};

/// Among `n` sorted values, the fraction `q` lies at `(n - fewer) * q + (shift + q * slope) -
/// less`. That is NumPy's order of operations, on which the side of a jump depends.
///
/// `ResultOptions::parameters` of a quantile points to one of these, or is null for the linear
/// method.
struct RankRule {
  double fewer = 0;
  double shift = 0;
  double slope = 0;
  double less = 0;
  Snap snap = Snap::none;
  /// Whether the first product is rounded to float32, as NumPy does for a `q` of that type.
  bool in_float32 = false;

  /// Whether the result is always one of the values.
  constexpr bool picks() const {
    return snap != Snap::none && snap != Snap::to_middle && snap != Snap::up_or_half;
  }
};

}  // namespace kernkeep::kernels
