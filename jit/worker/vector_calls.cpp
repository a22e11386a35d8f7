#include "jit/worker/vector_calls.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace kernkeep::inline v1::worker {
namespace {

constexpr llvm::StringLiteral variants_attribute = "vector-function-abi-variant";
/// A name goes on with the count of lanes, a "v" for each argument, and the scalar function's name.
constexpr llvm::StringLiteral avx2_prefix = "_ZGVdN";
constexpr llvm::StringLiteral avx512_prefix = "_ZGVeN";

/// The function for AVX2 that LLVM may put in place of `call`, or an empty name.
llvm::StringRef avx2_variant(const llvm::CallInst& call, const llvm::TargetLibraryInfo& library) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (!callee || call.isNoBuiltin() || !call.getType()->isFloatingPointTy()) return {};
  const auto lanes = llvm::ElementCount::getFixed(256 / call.getType()->getScalarSizeInBits());
  const llvm::StringRef name = library.getVectorizedFunction(callee->getName(), lanes);
  return name.starts_with(avx2_prefix) ? name : "";
}

void offer_avx512_variant(llvm::CallInst& call, llvm::StringRef avx2_name) {
  const unsigned lanes = 512 / call.getType()->getScalarSizeInBits();
  const std::string arguments = std::to_string(lanes) + std::string(call.arg_size(), 'v');
  const std::string name =
      avx512_prefix.str() + arguments + '_' + avx2_name.split("v_").second.str();
  llvm::Type* const vector = llvm::FixedVectorType::get(call.getType(), lanes);
  const llvm::Function& scalar = *call.getCalledFunction();
  call.getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(vector, std::vector(call.arg_size(), vector), false),
      scalar.getAttributes());
  const std::string variant =
      "_ZGV_LLVM_N" + arguments + '_' + scalar.getName().str() + '(' + name + ')';
  call.addFnAttr(llvm::Attribute::get(call.getContext(), variants_attribute, variant));
}

}  // namespace

llvm::PreservedAnalyses PrepareVectorCalls::run(llvm::Function& function,
                                                llvm::FunctionAnalysisManager& analyses) {
  const auto& library = analyses.getResult<llvm::TargetLibraryAnalysis>(function);
  const llvm::TypeSize width =
      analyses.getResult<llvm::TargetIRAnalysis>(function).getRegisterBitWidth(
          llvm::TargetTransformInfo::RGK_FixedWidthVector);
  const std::uint64_t bits = width.getFixedValue();
  if (bits < 256) return llvm::PreservedAnalyses::all();

  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (!call) continue;
    const llvm::StringRef avx2_name = avx2_variant(*call, library);
    if (avx2_name.empty()) continue;
    if (!analyses.getResult<llvm::LoopAnalysis>(function).getLoopFor(call->getParent())) continue;
    // Vectors are spilled around each call, and LLVM would leave them unaligned. One that lay
    // across two pages would double the time of the loop.
    if (function.getFnStackAlign().valueOrOne() < bits / 8) {
      function.addFnAttr(
          llvm::Attribute::getWithStackAlignment(function.getContext(), llvm::Align(bits / 8)));
    }
    if (bits == 512 && !call->hasFnAttr(variants_attribute)) offer_avx512_variant(*call, avx2_name);
  }
  return llvm::PreservedAnalyses::all();
}

}  // namespace kernkeep::inline v1::worker
