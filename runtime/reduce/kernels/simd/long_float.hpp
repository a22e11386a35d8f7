#pragma once

#include "vector.hpp"

// The last step of an exact sum, for one lane: from a long integer to a float, with one rounding.
namespace kernkeep::kernels {

/// Digits lie in words of 64 bits, so that about two thousand additions need no carry.
inline constexpr int digit_bits = 52;
inline constexpr i64 digit_mask = (i64{1} << digit_bits) - 1;

enum class Rounding : unsigned char {
  to_nearest,
  /// An inexact result gets an odd last bit, so that a narrower type can round it again unharmed.
  to_odd,
};

/// `bits` times two to the `exponent`. Bit 62 is the highest that is set, and bit 0 is set if
/// anything was lost below it.
inline f64 round_bits(u64 bits, i64 exponent, Rounding rounding) {
  const i64 last_place = -lesser<i64>(-exponent - 10, 1074);
  if (last_place > 971) return __builtin_inf();
  const i64 dropped = last_place - exponent;
  u64 kept = dropped < 64 ? bits >> dropped : 0;
  const u64 rest = dropped < 64 ? bits << (64 - dropped) : 1;
  const bool up =
      rounding == Rounding::to_odd ? rest != 0 && kept % 2 == 0 : (rest | kept % 2) > u64{1} << 63;
  kept += up ? 1 : 0;
  // The leading bit, and any carry out of it, raises the exponent.
  return __builtin_bit_cast(f64, (static_cast<u64>(last_place + 1074) << 52) + kept);
}

/// A number of up to `room` digits. Its size is the fraction 0.digits, which is at least a half,
/// times two to the `exponent`.
template <int room>
struct LongFloat {
  i64 digits[room];
  int size;  ///< 0 for zero.
  i64 exponent;
  bool negative;

  /// From the sum of `count` words of any sign, of which word `i` is worth two to the `unit + i *
  /// digit_bits`. They are overwritten, and the last must have room for all that is carried to it.
  void assign(i64* words, int count, i64 unit) {
    negative = carry(words, count, 1) < 0;
    if (negative) {
      words[count - 1] -= digit_mask + 1;
      carry(words, count, -1);
    }
    int low = 0;
    while (count > 0 && words[count - 1] == 0) --count;
    while (low < count && words[low] == 0) ++low;
    size = count - low;
    if (size == 0) return;
    const int shift = __builtin_clzll(words[count - 1]) - (64 - digit_bits);
    exponent = unit + i64{count} * digit_bits - shift;
    for (int i = count - 1; i >= low; --i) {
      const i64 below = i > low ? words[i - 1] >> (digit_bits - shift) : 0;
      digits[count - 1 - i] = ((words[i] << shift) & digit_mask) | below;
    }
    if (digits[size - 1] == 0) --size;
  }

  i64 digit(int i) const { return i < size ? digits[i] : 0; }

  /// It must not be zero.
  f64 rounded(Rounding rounding) const {
    constexpr int lost = 2 * digit_bits - 63;
    const bool inexact = size > 2 || digit(1) % (i64{1} << lost) != 0;
    const i64 bits = digits[0] << (63 - digit_bits) | digit(1) >> lost | (inexact ? 1 : 0);
    const f64 value = round_bits(bits, exponent - 63, rounding);
    return negative ? -value : value;
  }

  /// The exact quotient, rounded. Neither may be zero, and this one is overwritten.
  f64 divide(const LongFloat& divisor, Rounding rounding) {
    for (; size < divisor.size; ++size) digits[size] = 0;
    // Two guesses that are too low, and then steps of one, give the quotient's first 54 or 55 bits.
    const f64 leading = divisor.leading();
    i64 quotient = static_cast<i64>(this->leading() / leading * 0x1p54) - 64;
    i64 whole = subtract(divisor, quotient, i64{1} << 54);
    const f64 rest = static_cast<f64>(whole) * 0x1p52 + static_cast<f64>(digits[0]);
    const auto more = static_cast<i64>(rest / leading - 0.01);
    quotient += more;
    whole += subtract(divisor, more, 1);
    while (whole > 0 || !is_zero()) {
      whole += subtract(divisor, 1, 1);
      if (whole < 0) break;
      ++quotient;
    }
    const int shift = __builtin_clzll(quotient) - 1;
    const f64 value = round_bits(quotient << shift | (whole < 0 ? 1 : 0),
                                 exponent - divisor.exponent - 54 - shift, rounding);
    return negative != divisor.negative ? -value : value;
  }

 private:
  /// Multiplies by `sign` and leaves each word a digit. Returns what is carried out of the last.
  static i64 carry(i64* words, int count, i64 sign) {
    i64 carried = 0;
    for (int i = 0; i < count; ++i) {
      carried += sign * words[i];
      words[i] = carried & digit_mask;
      carried >>= digit_bits;
    }
    return carried;
  }

  f64 leading() const { return static_cast<f64>(digits[0]) + static_cast<f64>(digit(1)) * 0x1p-52; }

  bool is_zero() const {
    i64 bits = 0;
    for (int i = 0; i < size; ++i) bits |= digits[i];
    return bits == 0;
  }

  /// Makes the fraction `scale` times itself less `times` the other's, and returns the whole part.
  i64 subtract(const LongFloat& other, i64 times, i64 scale) {
    __int128_t carried = 0;
    for (int i = size - 1; i >= 0; --i) {
      carried += __int128_t{digits[i]} * scale - __int128_t{other.digit(i)} * times;
      digits[i] = static_cast<i64>(carried) & digit_mask;
      carried >>= digit_bits;
    }
    return static_cast<i64>(carried);
  }
};

}  // namespace kernkeep::kernels
