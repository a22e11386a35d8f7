#pragma once

#include <__kernkeep_config.h>

#ifndef __cplusplus
#define complex _Complex
#endif
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

#define __KK_TO_REAL(T, S, name) T name##S(T _Complex) __KK_NOTHROW;
#define __KK_TO_COMPLEX(T, S, name) T _Complex name##S(T _Complex) __KK_NOTHROW;
#define __KK_DECLARE_COMPLEX(R, C, T, S)                                                      \
  R(T, S, cabs) R(T, S, carg) R(T, S, cimag) R(T, S, creal)                                   \
  C(T, S, cacos) C(T, S, cacosh) C(T, S, casin) C(T, S, casinh) C(T, S, catan)                \
  C(T, S, catanh) C(T, S, ccos) C(T, S, ccosh) C(T, S, cexp) C(T, S, clog) C(T, S, conj)      \
  C(T, S, cproj) C(T, S, csin) C(T, S, csinh) C(T, S, csqrt) C(T, S, ctan) C(T, S, ctanh)     \
  T _Complex cpow##S(T _Complex, T _Complex) __KK_NOTHROW;

__KK_BEGIN
__KK_DECLARE_COMPLEX(__KK_TO_REAL, __KK_TO_COMPLEX, float, f)
__KK_DECLARE_COMPLEX(__KK_TO_REAL, __KK_TO_COMPLEX, double, )
__KK_DECLARE_COMPLEX(__KK_TO_REAL, __KK_TO_COMPLEX, long double, l)
__KK_END
