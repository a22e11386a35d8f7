// kernkeep::Store around an LLVM ORC IRCompiler: each module is compiled once among all the
// processes that share a cache directory. Run it twice, and the second run compiles nothing.
//
//   c++ -std=c++20 orc_cache.cpp -lkernkeep $(llvm-config --cppflags --ldflags --libs)

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <kernkeep/store.hpp>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

namespace orc = llvm::orc;

class CachingCompiler : public orc::IRCompileLayer::IRCompiler {
 public:
  explicit CachingCompiler(orc::JITTargetMachineBuilder machine)
      : IRCompiler(orc::irManglingOptionsFromTargetOptions(machine.getOptions())),
        // Add here whatever else your program varies, such as the optimisation level.
        target_(machine.getTargetTriple().str() + '\n' + machine.getCPU() + '\n' +
                machine.getFeatures().getString() + '\n'),
        compiler_(std::move(machine)) {}

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> operator()(llvm::Module& module) override {
    // The identity must hold everything that shapes the object.
    std::string identity = target_;
    llvm::raw_string_ostream stream(identity);
    llvm::WriteBitcodeToFile(module, stream);
    try {
      const std::string object = store_.get_or_create("orc-example-" LLVM_VERSION_STRING, identity,
                                                      [&] { return compile(module); });
      return llvm::MemoryBuffer::getMemBufferCopy(object, module.getName());
    } catch (const std::exception& error) {  // No exception may pass through LLVM.
      return llvm::createStringError(llvm::inconvertibleErrorCode(), llvm::Twine(error.what()));
    }
  }

 private:
  std::string compile(llvm::Module& module) {
    llvm::outs() << "compiling\n";
    auto object = compiler_(module);
    if (!object) throw std::runtime_error(llvm::toString(object.takeError()));
    return (*object)->getBuffer().str();
  }

  std::string target_;
  orc::ConcurrentIRCompiler compiler_;
  kernkeep::Store store_;  // Set up by the KERNKEEP_* variables.
};

constexpr const char* source = R"(
  define i32 @square(i32 %x) {
    %result = mul i32 %x, %x
    ret i32 %result
  })";

}  // namespace

int main() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const llvm::ExitOnError checked;

  orc::LLJITBuilder builder;
  builder.setCompileFunctionCreator([](orc::JITTargetMachineBuilder machine) {
    return std::make_unique<CachingCompiler>(std::move(machine));
  });
  const auto jit = checked(builder.create());

  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseAssemblyString(source, diagnostic, *context);
  checked(jit->addIRModule({std::move(module), std::move(context)}));

  const auto square = checked(jit->lookup("square")).toPtr<int(int)>();
  llvm::outs() << "square(12) = " << square(12) << '\n';
}
