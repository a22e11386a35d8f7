/* Enough to print from a kernel while debugging it. */
#pragma once

#include <__kernkeep_config.h>
#include <stddef.h>

__KK_BEGIN
int printf(const char* __restrict, ...);
int snprintf(char* __restrict, size_t, const char* __restrict, ...) __KK_NOTHROW;
int putchar(int);
int puts(const char*);
__KK_END
