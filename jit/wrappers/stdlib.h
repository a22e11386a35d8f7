/* All of <stddef.h>, and aligned allocation under any -std. */
#include_next <stdlib.h>
#include <alloca.h>
#include <stddef.h>

#ifndef __cplusplus
void* aligned_alloc(size_t, size_t);
int posix_memalign(void**, size_t, size_t);
#endif
