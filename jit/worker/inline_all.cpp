#include "jit/worker/inline_all.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kernkeep::inline v1::worker {
namespace {

/// The functions that `module` defines, each before those that call it.
std::vector<llvm::Function*> callees_first(llvm::Module& module) {
  llvm::CallGraph graph(module);
  std::vector<llvm::Function*> functions;
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    for (const llvm::CallGraphNode* node : *cycle) {
      llvm::Function* const function = node->getFunction();
      if (function && !function->isDeclaration()) functions.push_back(function);
    }
  }
  return functions;
}

}  // namespace

llvm::PreservedAnalyses InlineAll::run(llvm::Module& module, llvm::ModuleAnalysisManager&) {
  const std::vector<llvm::Function*> functions = callees_first(module);
  for (llvm::Function* function : llvm::reverse(functions)) {
    if (!llvm::isInlineViable(*function).isSuccess()) continue;
    for (llvm::User* user : llvm::to_vector(function->users())) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
      if (!call || call->getCalledFunction() != function || call->isNoInline()) continue;
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*call, info, /*MergeAttributes=*/true);
    }
    if (function->isDefTriviallyDead()) function->eraseFromParent();
  }
  return llvm::PreservedAnalyses::none();
}

}  // namespace kernkeep::inline v1::worker
