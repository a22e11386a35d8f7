#pragma once

#include <stdint.h>

/* The mean over the days at each station. Returns 0, or says what went wrong and returns 1. */
int climate_normals(const double* readings, int64_t days, int64_t stations, double* normals);
