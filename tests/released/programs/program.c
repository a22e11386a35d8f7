/* A user's program, written for release 0.1.0. Do not bring it up to date.
 *
 * usage: program reductions|kernel|store, in this folder. Each line printed is "label: numbers". */

#include <kernkeep/kernkeep.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kk_error* error;

static void check(kk_status status) {
  if (status == KK_OK) return;
  fprintf(stderr, "%s\n", kk_error_message(error));
  _Exit(1);
}

static void reductions(const kk_runtime* runtime) {
  const double field[] = {4, 1, 9, 2, 8, 8, 3, 5};
  const kk_input input = {sizeof input, .values = KK_VIEW(field, KK_FLOAT64, 2, 4)};
  const double fill = -7;
  kk_groups* groups;
  check(kk_groups_from_offsets(KK_VIEW(((int32_t[]){0, 3, 4}), KK_INT32, 3), NULL, 0, &groups,
                               &error));
  const kk_options options = {sizeof options,
                              .groups = groups,
                              .ddof = 0.5,
                              .min_count = 2,
                              .fill = KK_SCALAR(&fill, KK_FLOAT64),
                              .origin = 1};
  double mean[4];
  double var[4];
  double min[4];
  int64_t place[4];
  const kk_view* outputs[] = {KK_VIEW(mean, KK_FLOAT64, 2, 2), KK_VIEW(var, KK_FLOAT64, 2, 2),
                              KK_VIEW(min, KK_FLOAT64, 2, 2), KK_VIEW(place, KK_INT64, 2, 2)};
  kk_reduction* fused;
  check(kk_reduction_create(runtime, "mean,var,min,argmax", &options, &fused, &error));
  check(kk_reduction_run(fused, &input, outputs, 4, &error));
  for (int i = 0; i < 4; ++i) {
    printf("group %d: %.9g %.9g %.9g %d\n", i, mean[i], var[i], min[i], (int)place[i]);
  }
  kk_reduction_free(fused);
  kk_groups_free(groups);

  const float values[] = {1, 2, 3, 4, 5, 6};
  const kk_input singles = {sizeof singles, .values = KK_VIEW(values, KK_FLOAT32, 2, 3)};
  const kk_reducer ends = {sizeof ends,
                           .name = "ends",
                           .source =
                               "double reduce(T* values, Index n, const double* p) "
                               "{ return p[0] * values[0] + p[1] * values[n - 1]; }\n",
                           .result = KK_FLOAT32,
                           .parameters = 2,
                           .gathered = 1,
                           .skip_nan = 1};
  const kk_options own = {sizeof own,          .axes = (int64_t[]){1},
                          .axis_count = 1,     .reducers = (const kk_reducer*[]){&ends},
                          .reducer_count = 1,  .parameters = (double[]){100, 0.5},
                          .parameter_count = 2};
  float results[2];
  check(kk_reduce(runtime, "ends", &singles, &own, KK_VIEW(results, KK_FLOAT32, 2), &error));
  printf("ends: %.9g %.9g\n", results[0], results[1]);
}

static void kernel(const kk_runtime* runtime) {
  const kk_recipe recipe = {
      sizeof recipe,
      .name = "affine",
      .source = "#include \"offset.h\"\ndouble affine(double x) { return SCALE * x + OFFSET; }\n",
      .entries = (const char*[]){"affine"},
      .entry_count = 1,
      .headers = &(kk_named_text){"offset.h", "#define OFFSET 0.5\n"},
      .header_count = 1,
      .defines = &(kk_named_text){"SCALE", "3"},
      .define_count = 1,
      .options = (const char*[]){"-O1"},
      .option_count = 1};
  kk_function affine;
  check(kk_compile(runtime, &recipe, &affine, &error));
  printf("affine: %.9g\n", ((double (*)(double))affine)(4));
}

static int produce(void* context, kk_bytes* bytes) {
  (void)context;
  return kk_bytes_append(bytes, "\3\0\4", 3);
}

static void store(const kk_runtime* runtime) {
  kk_bytes* bytes;
  check(kk_get_or_create(runtime, "myjit-2.1", "from C", 6, produce, NULL, &bytes, &error));
  const char* data = kk_bytes_data(bytes);
  printf("stored:");
  for (size_t i = 0; i < kk_bytes_size(bytes); ++i) printf(" %d", data[i]);
  printf("\n");
  kk_bytes_free(bytes);
}

int main(int argc, char** argv) {
  const char* part = argc == 2 ? argv[1] : "";
  const kk_settings settings = {sizeof settings, .threads = 1};
  kk_runtime* runtime;
  check(kk_runtime_create(&settings, &runtime, &error));
  if (strcmp(part, "reductions") == 0) reductions(runtime);
  if (strcmp(part, "kernel") == 0) kernel(runtime);
  if (strcmp(part, "store") == 0) store(runtime);
  kk_runtime_free(runtime);
  return 0;
}
