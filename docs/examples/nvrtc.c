/* GPU code that NVRTC compiles once for a whole cluster. Compiling needs no GPU. */
#include <kernkeep/kernkeep.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "extern \"C\" __global__ void scale(float* x, float factor) { x[threadIdx.x] *= factor; }";
static const char* const architecture = "--gpu-architecture=sm_90";

static void print_log(nvrtcProgram program) {
  size_t size = 0;
  char* log = nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? malloc(size) : NULL;
  if (log && nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS) fputs(log, stderr);
  free(log);
}

/* Runs only on a miss, and in one of the processes that share the cache. */
static int compile(void* context, kk_bytes* cubin) {
  nvrtcProgram program = NULL;
  size_t size = 0;
  (void)context;
  if (nvrtcCreateProgram(&program, source, "scale.cu", 0, NULL, NULL) != NVRTC_SUCCESS) return 1;
  const int compiled = nvrtcCompileProgram(program, 1, &architecture) == NVRTC_SUCCESS &&
                       nvrtcGetCUBINSize(program, &size) == NVRTC_SUCCESS;
  if (!compiled) print_log(program);
  char* code = compiled ? malloc(size) : NULL;
  const int done = code && nvrtcGetCUBIN(program, code) == NVRTC_SUCCESS &&
                   kk_bytes_append(cubin, code, size) == KK_OK;
  free(code);
  nvrtcDestroyProgram(&program);
  return done ? 0 : 1;
}

int main(void) {
  int major = 0;
  int minor = 0;
  char name_space[32];
  char identity[sizeof source + 64];
  if (nvrtcVersion(&major, &minor) != NVRTC_SUCCESS) return 1;
  snprintf(name_space, sizeof name_space, "nvrtc-%d.%d", major, minor);
  const int length = snprintf(identity, sizeof identity, "%s\n%s", architecture, source);

  kk_bytes* cubin = NULL;
  kk_error* error = NULL;
  kk_statistics statistics = {.size = sizeof statistics};
  if (kk_get_or_create(NULL, name_space, identity, (size_t)length, compile, NULL, &cubin, &error) !=
          KK_OK ||
      kk_runtime_statistics(NULL, &statistics, &error) != KK_OK) {
    fprintf(stderr, "%s\n", kk_error_message(error));
    kk_error_free(error);
    kk_bytes_free(cubin);
    return 1;
  }
  /* On a node with a GPU: cuModuleLoadData(&module, kk_bytes_data(cubin)). */
  printf("%.3s file of %zu bytes, compiles %d\n", (const char*)kk_bytes_data(cubin) + 1,
         kk_bytes_size(cubin), (int)statistics.compiles);
  kk_bytes_free(cubin);
  return 0;
}
