/* The constants and GNU's functions are there under any -std. */
#include_next <math.h>

#if !defined __cplusplus && !defined __KERNKEEP_MATH_H
#define __KERNKEEP_MATH_H

#ifndef __USE_GNU
#define __KERNKEEP_DECLARE(__real, __suffix)           \
  __real exp10##__suffix(__real);                      \
  __real roundeven##__suffix(__real);                  \
  void sincos##__suffix(__real, __real*, __real*);     \
  __real j0##__suffix(__real), j1##__suffix(__real);   \
  __real y0##__suffix(__real), y1##__suffix(__real);   \
  __real jn##__suffix(int, __real), yn##__suffix(int, __real);
__KERNKEEP_DECLARE(float, f)
__KERNKEEP_DECLARE(double, )
__KERNKEEP_DECLARE(long double, l)
#undef __KERNKEEP_DECLARE
#endif

#ifndef M_PI
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#endif
