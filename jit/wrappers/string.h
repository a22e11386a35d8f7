/* All of <stddef.h>. */
#include_next <string.h>
#include <stddef.h>
