#pragma once

#include "vector.hpp"

// The element types: how each is stored, held in a register, and cast to the others.
namespace kernkeep::kernels {

/// Held as a u8 that is 0 or 1.
struct Bool {
  u8 bits;
};
/// Held as an f32 that float16 can represent.
struct Half {
  u16 bits;
};

template <class T>
using Lane = Either<__is_same(T, Bool), u8, Either<__is_same(T, Half), f32, T>>;
template <class T>
using Values = Vec<Lane<T>>;
template <class T>
using Bits = Vec<Unsigned<T>>;

template <class T>
inline constexpr bool is_float = __is_floating_point(Lane<T>);

template <class T>
Vec<T> swap_bytes(Vec<T> bits) {
  // Swap bytes, then pairs, then halves. LLVM knows the idiom.
  constexpr auto bytes = static_cast<T>(0x00ff00ff00ff00ff);
  constexpr auto pairs = static_cast<T>(0x0000ffff0000ffff);
  if constexpr (sizeof(T) >= 2) bits = (bits & bytes) << 8 | ((bits >> 8) & bytes);
  if constexpr (sizeof(T) >= 4) bits = (bits & pairs) << 16 | ((bits >> 16) & pairs);
  if constexpr (sizeof(T) == 8) bits = bits << 32 | bits >> 32;
  return bits;
}

// Where the Target cannot convert float16, the compiler would call a helper that few hosts have.
inline Vec<f32> widen_half(Vec<u16> half) {
#if defined(__F16C__) || defined(__aarch64__)
  return convert<f32>(reinterpret<_Float16>(half));
#else
  constexpr u32 bias = 112U << 23;
  const Vec<u32> size = convert<u32>(half) & 0x7fffU;
  const Vec<u32> normal = (size << 13) + bias;
  const Vec<u32> tiny = reinterpret<u32>(convert<f32>(reinterpret<i32>(size)) * 0x1p-24F);
  const Vec<u32> bits =
      select(mask(size >= 0x7c00U), normal + bias, select(mask(size < 0x400U), tiny, normal));
  return reinterpret<f32>(bits | (convert<u32>(half) & 0x8000U) << 16);
#endif
}

/// Rounds to nearest, ties to even.
inline Vec<u16> narrow_to_half(Vec<f32> values) {
  const Vec<u32> bits = reinterpret<u32>(values);
  const Vec<u32> size = bits & 0x7fffffffU;
  const Vec<u32> normal = (size - (112U << 23) + 0xfffU + ((size >> 13) & 1U)) >> 13;
  // Beside 0.5, the last bit of an f32 is worth that of a subnormal float16.
  const Vec<u32> tiny = reinterpret<u32>(reinterpret<f32>(size) + 0.5F) - (126U << 23);
  const Vec<u32> huge = select(is_nan(values), splat(0x7e00U), splat(0x7c00U));
  const Vec<u32> half =
      select(mask(size >= 143U << 23), huge, select(mask(size < 113U << 23), tiny, normal));
  return convert<u16>(half | ((bits >> 16) & 0x8000U));
}

/// An inexact result gets an odd last bit, so that rounding it again errs no further.
inline Vec<f32> round_to_odd(Vec<f64> values) {
  const Vec<f32> nearest = convert<f32>(values);
  const Vec<f64> rounded = __builtin_elementwise_abs(convert<f64>(nearest));
  const Vec<f64> exact = __builtin_elementwise_abs(values);
  const Vec<i32> toward_zero = reinterpret<i32>(nearest) + convert<i32>(rounded > exact);
  return reinterpret<f32>(toward_zero | (convert<i32>(rounded != exact) & 1));
}

template <class To, class From>
Vec<To> saturate(Vec<From> values) {
  constexpr auto past_highest = static_cast<From>((highest<To> >> 1) + 1) * 2;
  const Mask low = mask(values < static_cast<From>(lowest<To>));
  const Mask high = mask(values >= past_highest);
  const Vec<To> inside = convert<To>(select(low | high | is_nan(values), Vec<From>{}, values));
  return select(low, splat(lowest<To>), select(high, splat(highest<To>), inside));
}

template <class To, class From>
Values<To> cast(Vec<From> values) {
  if constexpr (__is_same(To, Bool)) {
    return reinterpret<u8>(-mask(values != From{0}));
  } else if constexpr (__is_same(To, Half) && __is_same(From, f32)) {
    return widen_half(narrow_to_half(values));
  } else if constexpr (__is_same(To, Half)) {
    return cast<Half>(round_to_odd(convert<f64>(values)));
  } else if constexpr (is_float<From> && !is_float<To>) {
    return saturate<To>(values);
  } else {
    return convert<To>(values);
  }
}

template <class T>
Values<T> decode(Bits<T> bits) {
  if constexpr (__is_same(T, Bool)) {
    return cast<Bool>(bits);
  } else if constexpr (__is_same(T, Half)) {
    return widen_half(bits);
  } else {
    return reinterpret<T>(bits);
  }
}

template <class T>
Bits<T> encode(Values<T> values) {
  if constexpr (__is_same(T, Half)) {
    return narrow_to_half(values);
  } else {
    return reinterpret<Unsigned<T>>(values);
  }
}

}  // namespace kernkeep::kernels
