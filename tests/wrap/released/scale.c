#include <math.h>

#include "sub/factor.h"

double answer(void) { return sqrt(FACTOR * OFFSET); }
