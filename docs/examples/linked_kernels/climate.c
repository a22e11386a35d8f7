#include "climate.h"

#include <kernkeep/kernkeep.h>
#include <stdio.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through a view. */
int climate_normals(const double* readings, int64_t days, int64_t stations, double* normals) {
  const kk_input input = {sizeof input, .values = KK_VIEW(readings, KK_FLOAT64, days, stations)};
  const kk_options over_days = {sizeof over_days, .axes = (int64_t[]){0}, .axis_count = 1};
  kk_error* error;
  if (!kk_reduce(NULL, "mean", &input, &over_days, KK_VIEW(normals, KK_FLOAT64, stations),
                 &error)) {
    return 0;
  }
  fprintf(stderr, "%s\n", kk_error_message(error));
  kk_error_free(error);
  return 1;
}
