/* All of <stddef.h>. */
#include_next <stdio.h>
#include <stddef.h>
