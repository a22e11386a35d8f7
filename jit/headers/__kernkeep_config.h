/* What kernkeep's standard headers share. They describe the GNU C library's functions on 64-bit
   Linux, and only those that jit/worker/imports.cpp lets a kernel link. */
#pragma once

#ifdef __cplusplus
#define __KK_BEGIN extern "C" {
#define __KK_END }
#define __KK_NOTHROW noexcept
#else
#define __KK_BEGIN
#define __KK_END
#define __KK_NOTHROW
#endif
