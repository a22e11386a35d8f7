/* The functions of <math.h> for one floating type T, whose names end in the suffix S. */
#pragma once

#define __KK_MATH_UNARY(F, T, S)                                                               \
  F(T, S, acos) F(T, S, acosh) F(T, S, asin) F(T, S, asinh) F(T, S, atan) F(T, S, atanh)       \
  F(T, S, cbrt) F(T, S, ceil) F(T, S, cos) F(T, S, cosh) F(T, S, erf) F(T, S, erfc)            \
  F(T, S, exp) F(T, S, exp2) F(T, S, expm1) F(T, S, fabs) F(T, S, floor) F(T, S, lgamma)       \
  F(T, S, log) F(T, S, log10) F(T, S, log1p) F(T, S, log2) F(T, S, logb) F(T, S, nearbyint)    \
  F(T, S, rint) F(T, S, round) F(T, S, sin) F(T, S, sinh) F(T, S, sqrt) F(T, S, tan)           \
  F(T, S, tanh) F(T, S, tgamma) F(T, S, trunc)

#define __KK_MATH_BINARY(F, T, S)                                                              \
  F(T, S, atan2) F(T, S, copysign) F(T, S, fdim) F(T, S, fmax) F(T, S, fmin) F(T, S, fmod)     \
  F(T, S, hypot) F(T, S, nextafter) F(T, S, pow) F(T, S, remainder)

#define __KK_DECLARE_UNARY(T, S, name) T name##S(T) __KK_NOTHROW;
#define __KK_DECLARE_BINARY(T, S, name) T name##S(T, T) __KK_NOTHROW;

#define __KK_DECLARE_MATH(T, S)                 \
  __KK_MATH_UNARY(__KK_DECLARE_UNARY, T, S)     \
  __KK_MATH_BINARY(__KK_DECLARE_BINARY, T, S)   \
  T fma##S(T, T, T) __KK_NOTHROW;               \
  T frexp##S(T, int*) __KK_NOTHROW;             \
  T ldexp##S(T, int) __KK_NOTHROW;              \
  T modf##S(T, T*) __KK_NOTHROW;                \
  T nan##S(const char*) __KK_NOTHROW;           \
  T nexttoward##S(T, long double) __KK_NOTHROW; \
  T remquo##S(T, T, int*) __KK_NOTHROW;         \
  T scalbln##S(T, long) __KK_NOTHROW;           \
  T scalbn##S(T, int) __KK_NOTHROW;             \
  int ilogb##S(T) __KK_NOTHROW;                 \
  long lrint##S(T) __KK_NOTHROW;                \
  long lround##S(T) __KK_NOTHROW;               \
  long long llrint##S(T) __KK_NOTHROW;          \
  long long llround##S(T) __KK_NOTHROW;         \
  T exp10##S(T) __KK_NOTHROW;                   \
  T roundeven##S(T) __KK_NOTHROW;               \
  void sincos##S(T, T*, T*) __KK_NOTHROW;       \
  T j0##S(T) __KK_NOTHROW;                      \
  T j1##S(T) __KK_NOTHROW;                      \
  T jn##S(int, T) __KK_NOTHROW;                 \
  T y0##S(T) __KK_NOTHROW;                      \
  T y1##S(T) __KK_NOTHROW;                      \
  T yn##S(int, T) __KK_NOTHROW;
