/* The condition may have commas, as in a template's arguments. Each inclusion looks at NDEBUG. */
#include_next <assert.h>

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#if !defined __cplusplus && !defined static_assert && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
