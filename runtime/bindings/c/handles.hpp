#pragma once

#include <string>

#include "c/boundary.hpp"
#include "kernkeep/reduce.hpp"

// The handles and the translations that several files of the C API share. Those that are exported
// are for libkernkeep_mpi of the same build, and are not public.

struct kk_bytes {  // NOLINT(readability-identifier-naming)
  std::string content;
  kk_status status = KK_OK;  // Of the first append that failed.
};

struct kk_reduction {  // NOLINT(readability-identifier-naming)
  kernkeep::Reduction reduction;
};

namespace kernkeep::inline v1::c {

inline const Reduction& reduction_of(const kk_reduction* handle) {
  return required(handle, "reduction")->reduction;
}

KERNKEEP_API Reduction to_reduction(const kk_runtime* runtime, const char* operations,
                                    const kk_options* options);
KERNKEEP_API Recipe to_recipe(const kk_recipe& given, const Runtime& runtime);
/// What `produce` makes. Throws ProducerFailed if it gives up.
KERNKEEP_API std::string run_producer(kk_producer produce, void* context);

}  // namespace kernkeep::inline v1::c
