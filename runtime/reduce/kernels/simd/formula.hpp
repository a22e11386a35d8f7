#pragma once

#include "element.hpp"

// The steps of expressions. The runtime has already cast the operands to the type of the operation.
namespace kernkeep::kernels {

/// `bits` are those of an f64 for any float, and otherwise the value.
template <class T>
Values<T> literal(u64 bits) {
  if constexpr (is_float<T>) {
    return cast<T>(splat(__builtin_bit_cast(f64, bits)));
  } else {
    return static_cast<Lane<T>>(bits);
  }
}

/// The term whose values `evaluate` gives.
template <class T, const auto& evaluate>
struct Evaluated {
  using Type = T;
  static Values<T> at(const auto& access) { return evaluate(access); }
};

template <class Term>
auto read(const auto& access) {
  return Term::at(access);
}

/// Recipes spell these names out.
namespace formula {

/// Integers as unsigned ones, whose arithmetic wraps.
template <class T>
auto wrapping(Vec<T> values) {
  return reinterpret<Either<is_float<T>, T, Unsigned<T>>>(values);
}

/// Calls the C library for one lane after another.
template <auto of_f32, auto of_f64, class T>
Vec<T> by_lane(Vec<T> first, auto... others) {
  for (int lane = 0; lane < lanes; ++lane) {
    if constexpr (__is_same(T, f32)) {
      first[lane] = of_f32(first[lane], others[lane]...);
    } else {
      first[lane] = of_f64(first[lane], others[lane]...);
    }
  }
  return first;
}

/// Only an i64 and a u64 reach a comparison with different types: no other type holds both.
template <class A, class B>
Mask compare(Vec<A> a, Vec<B> b, auto holds) {
  if constexpr (__is_same(A, B)) {
    return mask(holds(a, b));
  } else {
    const Mask unsigned_order = mask(holds(reinterpret<u64>(a), reinterpret<u64>(b)));
    const Mask a_negative = mask(a < A{0});
    const Mask b_negative = mask(b < B{0});
    return select(a_negative | b_negative, mask(holds(a_negative, b_negative)), unsigned_order);
  }
}

/// As in min and max, -0 comes before +0.
template <class T>
Mask precedes(Vec<T> a, Vec<T> b) {
  if constexpr (is_float<T>) {
    return mask(a < b) | (mask(a == b) & mask(reinterpret<Signed<T>>(a) < 0));
  } else {
    return mask(a < b);
  }
}

// These must agree with <math.h>, which a user's reducer brings into the same kernel.
extern "C" {
f32 expf(f32) noexcept, logf(f32) noexcept, powf(f32, f32) noexcept;
f32 sinf(f32) noexcept, cosf(f32) noexcept, tanhf(f32) noexcept;
f64 exp(f64) noexcept, log(f64) noexcept, pow(f64, f64) noexcept;
f64 sin(f64) noexcept, cos(f64) noexcept, tanh(f64) noexcept;
}

inline constexpr auto add = [](auto a, auto b) { return wrapping(a) + wrapping(b); };
inline constexpr auto subtract = [](auto a, auto b) { return wrapping(a) - wrapping(b); };
inline constexpr auto multiply = [](auto a, auto b) { return wrapping(a) * wrapping(b); };
inline constexpr auto divide = [](auto a, auto b) { return a / b; };
inline constexpr auto negative = [](auto a) { return -wrapping(a); };
inline constexpr auto power = [](auto a, auto b) { return by_lane<powf, pow>(a, b); };

template <int exponent>
inline constexpr auto whole_power = [](auto a) {
  decltype(wrapping(a)) product = 1;
#pragma unroll
  for (int i = 0; i < exponent; ++i) product *= wrapping(a);
  return product;
};

inline constexpr auto less = [](auto a, auto b) {
  return compare(a, b, [](auto x, auto y) { return x < y; });
};
inline constexpr auto less_equal = [](auto a, auto b) {
  return compare(a, b, [](auto x, auto y) { return x <= y; });
};
inline constexpr auto equal = [](auto a, auto b) {
  return compare(a, b, [](auto x, auto y) { return x == y; });
};
inline constexpr auto greater = [](auto a, auto b) { return less(b, a); };
inline constexpr auto greater_equal = [](auto a, auto b) { return less_equal(b, a); };
inline constexpr auto not_equal = [](auto a, auto b) { return ~equal(a, b); };

inline constexpr auto bitwise_and = [](auto a, auto b) { return a & b; };
inline constexpr auto bitwise_or = [](auto a, auto b) { return a | b; };
inline constexpr auto bitwise_xor = [](auto a, auto b) { return a ^ b; };
inline constexpr auto invert = [](auto a) { return ~a; };
inline constexpr auto logical_not = [](auto a) { return a == 0; };

inline constexpr auto absolute = []<class T>(Vec<T> a) {
  if constexpr (is_float<T>) {
    return __builtin_elementwise_abs(a);
  } else {
    return select(mask(a < T{0}), -wrapping(a), wrapping(a));
  }
};
inline constexpr auto square_root = [](auto a) { return __builtin_elementwise_sqrt(a); };
inline constexpr auto exponential = [](auto a) { return by_lane<expf, exp>(a); };
inline constexpr auto logarithm = [](auto a) { return by_lane<logf, log>(a); };
inline constexpr auto sine = [](auto a) { return by_lane<sinf, sin>(a); };
inline constexpr auto cosine = [](auto a) { return by_lane<cosf, cos>(a); };
inline constexpr auto hyperbolic_tangent = [](auto a) { return by_lane<tanhf, tanh>(a); };
inline constexpr auto nan_test = [](auto a) { return is_nan(a); };
inline constexpr auto finite_test = [](auto a) { return is_finite(convert<f64>(a)); };

inline constexpr auto minimum = [](auto a, auto b) {
  return select(precedes(a, b) | is_nan(a), a, b);
};
inline constexpr auto maximum = [](auto a, auto b) {
  return select(precedes(b, a) | is_nan(a), a, b);
};
inline constexpr auto where = [](auto which, auto a, auto b) {
  return select(mask(which != 0), a, b);
};

}  // namespace formula
}  // namespace kernkeep::kernels

namespace kernkeep::words {
using namespace kernels::formula;
// NOLINTBEGIN(misc-unused-using-decls)
using kernels::cast;
using kernels::literal;
using kernels::read;
// NOLINTEND(misc-unused-using-decls)
template <class T, const auto& evaluate>
using expression = kernels::Evaluated<T, evaluate>;
}  // namespace kernkeep::words
