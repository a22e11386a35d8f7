/* The optional MPI component for C: link kernkeep::mpi. docs/clusters.md is its guide, and the
 * conventions are those of kernkeep.h.
 *
 * A call that takes a kk_communicator is collective: all ranks make it, in the same order, on one
 * thread at a time. It succeeds on all ranks, or gives all the same status and message, with each
 * failing rank, its host and its causes. That holds for a bad argument on one rank too, but for the
 * communicator itself. The communicator stays usable afterwards. */
#pragma once

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <mpi.h>

#include "kernkeep/kernkeep.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kk_communicator kk_communicator;

/** Collective. Duplicates `ranks`, an intracommunicator, so that our messages never meet yours. */
KERNKEEP_API kk_status kk_communicator_create(MPI_Comm ranks, kk_communicator** communicator,
                                              kk_error** error);
/** The same for the handle of a communicator in Fortran. */
KERNKEEP_API kk_status kk_communicator_from_fortran(MPI_Fint ranks, kk_communicator** communicator,
                                                    kk_error** error);
/** Frees the duplicate too, unless MPI has been finalised. */
KERNKEEP_API void kk_communicator_free(kk_communicator* communicator);

/** `kk_compile` for this rank's recipes, which may differ from other ranks' or be none. One rank
 * reads the cache, misses are compiled once and on different ranks, and the others get the bytes in
 * messages. `functions` gets the entries of each recipe in turn. */
KERNKEEP_API kk_status kk_mpi_compile(const kk_communicator* communicator,
                                      const kk_runtime* runtime, const kk_recipe* const* recipes,
                                      size_t recipe_count, kk_function* functions,
                                      kk_error** error);
/** `kk_reduction_prepare`, done in the same way. */
KERNKEEP_API kk_status kk_mpi_prepare(const kk_communicator* communicator,
                                      const kk_reduction* reduction, const kk_input* like,
                                      int every_layout, kk_error** error);
/** `kk_get_or_create`, done in the same way. `produce` must not be collective. */
KERNKEEP_API kk_status kk_mpi_get_or_create(const kk_communicator* communicator,
                                            const kk_runtime* runtime, const char* name_space,
                                            const void* identity, size_t identity_size,
                                            kk_producer produce, void* context, kk_bytes** bytes,
                                            kk_error** error);

/** `kk_reduce` for the array of which each rank has a piece. Every rank gets the whole result, with
 * the same bits; after a failure, `output` is unchanged.
 *
 * With a `placement` on every rank, the pieces are any blocks that do not overlap or leave a gap.
 * With NULL they are joined in rank order along the first reduced axis, or if all axes are reduced,
 * have any shapes. */
KERNKEEP_API kk_status kk_mpi_reduce(const kk_communicator* communicator, const kk_runtime* runtime,
                                     const char* operation, const kk_input* piece,
                                     const kk_placement* placement, const kk_options* options,
                                     const kk_view* output, kk_error** error);
/** `kk_reduction_run` in the same way. */
KERNKEEP_API kk_status kk_mpi_run(const kk_communicator* communicator,
                                  const kk_reduction* reduction, const kk_input* piece,
                                  const kk_placement* placement, const kk_view* const* outputs,
                                  size_t output_count, kk_error** error);
/** `kk_reduction_result_type` for that. It does not communicate. */
KERNKEEP_API kk_status kk_mpi_result_type(const kk_reduction* reduction, const kk_input* piece,
                                          const kk_placement* placement, size_t index,
                                          kk_dtype* dtype, int* rank, int64_t shape[KK_MAX_RANK],
                                          kk_error** error);

/** Shares the outcome of work that may fail on some ranks only: KK_OK, or a status and its message.
 * A rank that has failed may also make this call in place of any other above, which then fails. */
KERNKEEP_API kk_status kk_mpi_together(const kk_communicator* communicator, kk_status status,
                                       const char* message, kk_error** error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */
