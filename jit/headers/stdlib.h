#pragma once

#include <__kernkeep_config.h>
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define alloca(size) __builtin_alloca(size)

__KK_BEGIN
__attribute__((__noreturn__)) void abort(void) __KK_NOTHROW;
int abs(int) __KK_NOTHROW;
long labs(long) __KK_NOTHROW;
long long llabs(long long) __KK_NOTHROW;

void* aligned_alloc(size_t, size_t) __KK_NOTHROW;
void* calloc(size_t, size_t) __KK_NOTHROW;
void free(void*) __KK_NOTHROW;
void* malloc(size_t) __KK_NOTHROW;
int posix_memalign(void**, size_t, size_t) __KK_NOTHROW;
void* realloc(void*, size_t) __KK_NOTHROW;

void* bsearch(const void*, const void*, size_t, size_t, int (*)(const void*, const void*));
void qsort(void*, size_t, size_t, int (*)(const void*, const void*));

double atof(const char*) __KK_NOTHROW;
int atoi(const char*) __KK_NOTHROW;
long atol(const char*) __KK_NOTHROW;
double strtod(const char* __restrict, char** __restrict) __KK_NOTHROW;
float strtof(const char* __restrict, char** __restrict) __KK_NOTHROW;
long strtol(const char* __restrict, char** __restrict, int) __KK_NOTHROW;
unsigned long strtoul(const char* __restrict, char** __restrict, int) __KK_NOTHROW;
__KK_END

#ifdef __cplusplus
extern "C++" {
inline long abs(long x) noexcept { return __builtin_labs(x); }
inline long long abs(long long x) noexcept { return __builtin_llabs(x); }
inline float abs(float x) noexcept { return __builtin_fabsf(x); }
inline double abs(double x) noexcept { return __builtin_fabs(x); }
inline long double abs(long double x) noexcept { return __builtin_fabsl(x); }
}
#endif
