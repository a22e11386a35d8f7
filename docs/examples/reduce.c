/* A mean along an axis, a median over neighbourhoods, and a kernel of one's own. */

#include <kernkeep/kernkeep.h>
#include <stdio.h>

static int fail(kk_error* error) {
  fprintf(stderr, "%s\n", kk_error_message(error));
  kk_error_free(error);
  return 1;
}

int main(void) {
  const double field[2][3] = {{1, 2, 6}, {10, 20, 60}}; /* Two levels of three nodes. */
  const kk_input input = {sizeof input, .values = KK_VIEW(field, KK_FLOAT64, 2, 3)};
  const kk_options rows = {sizeof rows, .axes = (int64_t[]){1}, .axis_count = 1};
  double means[2];
  kk_error* error;
  if (kk_reduce(NULL, "mean", &input, &rows, KK_VIEW(means, KK_FLOAT64, 2), &error)) {
    return fail(error);
  }
  for (int i = 0; i < 2; ++i) printf("mean %g\n", means[i]);

  const kk_view* offsets = KK_VIEW(((int32_t[]){0, 2, 5}), KK_INT32, 3);
  const kk_view* neighbours = KK_VIEW(((int32_t[]){0, 1, 0, 1, 2}), KK_INT32, 5);
  kk_groups* groups;
  if (kk_groups_from_offsets(offsets, neighbours, 0, &groups, &error)) return fail(error);
  const kk_options around = {sizeof around, .groups = groups};
  double medians[4];
  kk_reduce(NULL, "median", &input, &around, KK_VIEW(medians, KK_FLOAT64, 2, 2), &error);
  kk_groups_free(groups);
  if (error) return fail(error);
  for (int i = 0; i < 4; ++i) printf("median %g\n", medians[i]);

  const kk_recipe recipe = {sizeof recipe, .source = "double cube(double x) { return x * x * x; }",
                            .entries = (const char*[]){"cube"}, .entry_count = 1};
  kk_function cube;
  if (kk_compile(NULL, &recipe, &cube, &error)) return fail(error);
  printf("cube %g\n", ((double (*)(double))cube)(3));
  return 0;
}
