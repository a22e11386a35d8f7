#pragma once

#include "../abi.hpp"

// No vector crosses a call, so the calling convention for wide ones does not matter.
#pragma clang diagnostic ignored "-Wpsabi"

// Vectors of `lanes` elements, on Clang's extensions alone: <immintrin.h> or any header of the
// standard library would take longer to parse than a kernel takes to compile.
namespace kernkeep::kernels {

using i8 = __INT8_TYPE__;
using i16 = __INT16_TYPE__;
using i32 = __INT32_TYPE__;
using i64 = __INT64_TYPE__;
using u8 = __UINT8_TYPE__;
using u16 = __UINT16_TYPE__;
using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;
using f32 = float;
using f64 = double;

template <bool first, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool first, class A, class B>
using Either = typename Choice<first, A, B>::Type;

template <class T>
using Unsigned =
    Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, Either<sizeof(T) == 4, u32, u64>>>;
/// Not `__make_signed`, whose name libstdc++ has taken by the time a user's reducer is compiled.
template <class T>
using Signed =
    Either<sizeof(T) == 1, i8, Either<sizeof(T) == 2, i16, Either<sizeof(T) == 4, i32, i64>>>;

template <class T>
inline constexpr T highest = static_cast<T>(static_cast<Unsigned<T>>(-1) >> int{__is_signed(T)});
template <class T>
inline constexpr T lowest = static_cast<T>(~highest<T>);

template <class T>
using Vec = T __attribute__((ext_vector_type(lanes)));

/// -1 where true, 0 where false. Once all is inlined, it lives in the Target's own kind of mask.
using Mask = Vec<i8>;

inline constexpr Mask every_lane = -1;
inline constexpr Vec<i32> lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

template <class T>
Vec<T> splat(T value) {
  return value;
}

/// Each lane's bits as a `To`.
template <class To, class From>
Vec<To> reinterpret(Vec<From> values) {
  return __builtin_bit_cast(Vec<To>, values);
}

/// Each lane's value as a `To`.
template <class To, class From>
Vec<To> convert(Vec<From> values) {
#if defined(__x86_64__) && !defined(__AVX512DQ__)
  if constexpr (__is_same(From, i64) && __is_same(To, f64)) {
    // No instruction does this to a vector. Each half goes into the low bits of a large power of
    // two, where it is exact, so that only the last addition rounds.
    const Vec<u64> bits = reinterpret<u64>(values);
    const Vec<f64> high = reinterpret<f64>((bits >> 32) ^ 0x4530000080000000U);
    const Vec<f64> low = reinterpret<f64>((bits & 0xffffffffU) | 0x4330000000000000U);
    return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
  }
#endif
  return __builtin_convertvector(values, Vec<To>);
}

/// The result of a comparison, as a Mask.
template <class T>
Mask mask(Vec<T> comparison) {
  return convert<i8>(comparison);
}

template <class T>
Vec<T> select(Mask which, Vec<T> if_true, Vec<T> if_false) {
  // On GCC's kind of vector, ?: is one select. On Clang's own it is three bitwise operations.
  using Condition [[gnu::vector_size(sizeof(Vec<T>))]] = Signed<T>;
  using Plain [[gnu::vector_size(sizeof(Vec<T>))]] = T;
  // NOLINTNEXTLINE(modernize-avoid-c-style-cast): a bit cast would go through memory.
  return (Vec<T>)((Condition)convert<Signed<T>>(which) ? (Plain)if_true : (Plain)if_false);
}

inline bool any(Mask which) { return __builtin_reduce_or(which) != 0; }

/// A Mask in lanes as wide as a `T`. AVX2 has no mask registers, and LLVM would narrow each
/// comparison to bytes before it combines them, which costs several times as much.
template <class T>
Vec<Signed<T>> widened(Mask which) {
  Vec<Signed<T>> flags = convert<Signed<T>>(which);
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (sizeof(T) >= 4) {
    using Part = Signed<T> __attribute__((ext_vector_type(32 / sizeof(T))));
    Part parts[sizeof flags / 32];
    __builtin_memcpy(parts, &flags, sizeof flags);
#pragma unroll
    for (Part& part : parts) asm("" : "+x"(part));
    flags = __builtin_bit_cast(Vec<Signed<T>>, parts);
  }
#endif
  return flags;
}

template <class T>
Mask is_nan(Vec<T> values) {
  return mask(values != values);  // NOLINT(misc-redundant-expression)
}

inline Mask is_finite(Vec<f64> values) {
  return mask(__builtin_elementwise_abs(values) < __builtin_inf());
}

/// Exactly `a + b`, but on the multipliers, which on some processors idle while the adders queue.
inline Vec<f64> add_aside(Vec<f64> a, Vec<f64> b) {
#ifdef __FMA__
  f64 one = 1;
  asm("" : "+x"(one));  // Or LLVM makes it an addition again.
  return __builtin_elementwise_fma(a, splat(one), b);
#else
  return a + b;
#endif
}

/// The same for `a - b`.
inline Vec<f64> subtract_aside(Vec<f64> a, Vec<f64> b) { return add_aside(-b, a); }

template <class T>
T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
T greater(T a, T b) {
  return b > a ? b : a;
}

/// The even lanes of `a` and then of `b`, and likewise the odd ones.
template <class T>
void unzip(Vec<T>& even, Vec<T>& odd, const Vec<T>& a, const Vec<T>& b) {
  even = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  odd = __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

/// In each group of `size` lanes, takes runs of `run` lanes from `a` and from `b` in turn, out of
/// the first or second `half` of their groups.
template <int run, int size, int half, class T>
Vec<T> interleaved(Vec<T> a, Vec<T> b) {
#define KERNKEEP_FROM(l)                                                                        \
  ((l) / run % 2 * lanes + (l) / size * size + half * size / 2 + (l) % size / (2 * run) * run + \
   (l) % run)
#define KERNKEEP_FOUR(l) \
  KERNKEEP_FROM(l), KERNKEEP_FROM((l) + 1), KERNKEEP_FROM((l) + 2), KERNKEEP_FROM((l) + 3)
  return __builtin_shufflevector(a, b, KERNKEEP_FOUR(0), KERNKEEP_FOUR(4), KERNKEEP_FOUR(8),
                                 KERNKEEP_FOUR(12));
#undef KERNKEEP_FOUR
#undef KERNKEEP_FROM
}

// Streams are integers, because one of them counts positions and the others may pass through
// addresses that belong to no object.
// NOLINTBEGIN(performance-no-int-to-ptr)
template <class T>
T load(Index address) {
  T value;
  __builtin_memcpy(&value, reinterpret_cast<const char*>(address), sizeof value);
  return value;
}

template <class T>
void store(Index address, T value) {
  __builtin_memcpy(reinterpret_cast<char*>(address), &value, sizeof value);
}

inline constexpr Index cache_line = 64;

/// How near a prefetch brings its line. The second level can wait for many more lines at once, so
/// it suits a loop that asks for several at a time, or from several rows. The first suits one that
/// reads on and on, and has no time to wait for the second.
enum class Cache : unsigned char { first, second };

/// Any address will do.
template <Cache cache = Cache::second>
void prefetch(Index address) {
  __builtin_prefetch(reinterpret_cast<const char*>(address), 0, cache == Cache::first ? 3 : 2);
}
// NOLINTEND(performance-no-int-to-ptr)

template <class T>
Vec<T> load_lanes(const T* first) {
  Vec<T> values;
  __builtin_memcpy(&values, first, sizeof values);
  return values;
}

/// A vector of `at(lane)`. Scalar loads beat the gather instructions of most processors.
template <class T>
Vec<T> from_lanes(auto at) {
  // Given one long vector, LLVM loads all sixteen before it joins any, and runs out of registers.
  constexpr int width = sizeof(T) < 4 ? lanes : 32 / sizeof(T);
  using Part = T __attribute__((ext_vector_type(width)));
  Part parts[lanes / width]{};
  // Copying one inlined call compiles faster than inlining sixteen.
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) parts[lane / width][lane % width] = at(lane);
  return __builtin_bit_cast(Vec<T>, parts);
}

}  // namespace kernkeep::kernels
