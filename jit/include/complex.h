#include_next <complex.h>

/* glibc defines these macros for GCC alone. */
#ifndef CMPLX
#define CMPLX(__x, __y) __builtin_complex((double)(__x), (double)(__y))
#define CMPLXF(__x, __y) __builtin_complex((float)(__x), (float)(__y))
#define CMPLXL(__x, __y) __builtin_complex((long double)(__x), (long double)(__y))
#endif
