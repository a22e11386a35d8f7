#pragma once

#include "element.hpp"

namespace kernkeep::kernels {

enum class NanGoes : unsigned char { first, last };

/// Integer keys in the order of the values. Unlike the floating-point minimum, the integer one
/// treats NaN and -0 alike on every Target, and in one instruction.
template <class T, NanGoes nan_goes>
struct Ordered {
  using Key = Either<is_float<T>, Signed<Lane<T>>, Lane<T>>;

  static Vec<Key> key(Values<T> values) {
    if constexpr (is_float<T>) {
      return reinterpret<Key>(flip_negatives(reinterpret<Key>(values)) + rotation);
    } else {
      return values;
    }
  }

  static Values<T> value(Vec<Key> keys) {
    if constexpr (is_float<T>) {
      const Vec<Key> unrotated = reinterpret<Key>(reinterpret<Word>(keys) - rotation);
      return reinterpret<Lane<T>>(flip_negatives(unrotated));
    } else {
      return keys;
    }
  }

 private:
  using Word = Unsigned<Key>;

  // There are this many NaNs past each infinity. Adding it wraps those of one end round to the
  // other.
  static constexpr auto nans = static_cast<Word>(sizeof(Key) == 4 ? 0x7fffff : 0xfffffffffffff);
  static constexpr Word rotation = nan_goes == NanGoes::first ? nans : -nans;

  static Vec<Word> flip_negatives(Vec<Key> bits) {
    return reinterpret<Word>(select(mask(bits < 0), bits ^ highest<Key>, bits));
  }
};

}  // namespace kernkeep::kernels
