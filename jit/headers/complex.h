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

#define __KK_COMPLEX_TO_REAL(F, T, S) F(T, S, cabs) F(T, S, carg) F(T, S, cimag) F(T, S, creal)
#define __KK_COMPLEX_UNARY(F, T, S)                                                      \
  F(T, S, cacos) F(T, S, cacosh) F(T, S, casin) F(T, S, casinh) F(T, S, catan)           \
  F(T, S, catanh) F(T, S, ccos) F(T, S, ccosh) F(T, S, cexp) F(T, S, clog) F(T, S, conj) \
  F(T, S, cproj) F(T, S, csin) F(T, S, csinh) F(T, S, csqrt) F(T, S, ctan) F(T, S, ctanh)

#define __KK_TO_REAL(T, S, name) T name##S(T _Complex) __KK_NOTHROW;
#define __KK_TO_COMPLEX(T, S, name) T _Complex name##S(T _Complex) __KK_NOTHROW;
#define __KK_DECLARE_COMPLEX(T, S)          \
  __KK_COMPLEX_TO_REAL(__KK_TO_REAL, T, S)  \
  __KK_COMPLEX_UNARY(__KK_TO_COMPLEX, T, S) \
  T _Complex cpow##S(T _Complex, T _Complex) __KK_NOTHROW;

__KK_BEGIN
__KK_DECLARE_COMPLEX(float, f)
__KK_DECLARE_COMPLEX(double, )
__KK_DECLARE_COMPLEX(long double, l)
__KK_END
