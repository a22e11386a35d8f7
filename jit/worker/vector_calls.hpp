#pragma once

#include <llvm/IR/PassManager.h>

namespace kernkeep::inline v1::worker {

/// A pass to run before loops are vectorised. It does nothing without -fveclib=libmvec.
///
/// LLVM knows libmvec's functions up to AVX2. Where the code has 512-bit vectors, this offers those
/// for AVX-512 too, each of which came in the same release of glibc as its narrower twin.
struct PrepareVectorCalls : llvm::PassInfoMixin<PrepareVectorCalls> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

}  // namespace kernkeep::inline v1::worker
