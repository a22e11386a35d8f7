#pragma once

#include <llvm/IR/PassManager.h>

namespace kernkeep::inline v1::worker {

/// The pass "inline-all", for the profiles. It inlines all functions but those that are recursive
/// or marked noinline.
///
/// LLVM's always-inline copies a small function again with each of its callers, and estimates how
/// often every block runs. With it a short kernel takes a tenth longer to compile.
struct InlineAll : llvm::PassInfoMixin<InlineAll> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
};

}  // namespace kernkeep::inline v1::worker
