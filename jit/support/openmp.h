/* Comes before any source that is compiled with -fopenmp. */
#ifndef __KERNKEEP_OPENMP_H
#define __KERNKEEP_OPENMP_H
#pragma clang system_header

/* Clang 19 calls this after each loop with a dynamic schedule. It does nothing on a CPU, and the
   older libraries that a host may have loaded lack it. */
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((__weak__, __visibility__("hidden"))) void
    __kmpc_dispatch_deinit(void* __place, int __caller) {
}
#endif
