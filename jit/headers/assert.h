/* No guard: each inclusion looks at NDEBUG again. */
#include <__kernkeep_config.h>

__KK_BEGIN
__attribute__((__noreturn__)) void __assert_fail(const char*, const char*, unsigned,
                                                 const char*) __KK_NOTHROW;
__KK_END

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#if !defined(__cplusplus) && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
