// The only file that calls LLVM, whose headers are slow to compile.
#include "jit/worker/frontend.hpp"

#include <clang/Basic/Version.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>
#include <lld/Common/Driver.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <tuple>

#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"

LLD_HAS_DRIVER(elf)

#ifdef KERNKEEP_STATIC_LLVM
/// Distributions build LLVM's archives to call Polly, which no kernel uses.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {  // NOLINT: LLVM fixes the name and the linkage.
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}
#endif

namespace kernkeep::inline v1::worker {
namespace {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

/// A recipe and the embedded files. Those are thousands, so each is added when it is first asked
/// for.
class Files : public llvm::vfs::ProxyFileSystem {
 public:
  explicit Files(const Recipe& recipe)
      : ProxyFileSystem(llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>()) {
    std::string directory = "/recipe";
    for (int i = 0; i < jit::most_parent_steps; ++i) directory += "/_";
    if (const auto error = getUnderlyingFS().setCurrentWorkingDirectory(directory)) {
      throw std::system_error(error);
    }
    add(jit::source_name(recipe), recipe.source);
    for (const auto& [name, text] : recipe.headers) add(name, text);
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    add_embedded(path);
    return ProxyFileSystem::status(path);
  }
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    add_embedded(path);
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  void add(llvm::StringRef path, llvm::StringRef text) {
    // Where names clash the first text stays, and an `#include` of the other is the error.
    std::ignore = static_cast<llvm::vfs::InMemoryFileSystem&>(getUnderlyingFS())
                      .addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, path, false));
  }

  void add_embedded(const llvm::Twine& path) {
    llvm::SmallString<256> plain;
    path.toVector(plain);
    llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
    const EmbeddedFile* const file = embedded_at_or_under(plain.str());
    if (file != nullptr && !getUnderlyingFS().exists(file->path)) add(file->path, file->text);
  }
};

void register_back_ends() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeX86AsmParser();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeAArch64AsmParser();
}

/// Gives `compiler` its files and its diagnostics, as its current options describe them.
void connect(clang::CompilerInstance& compiler, const FileSystem& files) {
#if LLVM_VERSION_MAJOR >= 22
  compiler.setVirtualFileSystem(files);
  compiler.createDiagnostics();
  compiler.createFileManager();
#elif LLVM_VERSION_MAJOR >= 20
  compiler.createDiagnostics(*files);
  compiler.createFileManager(files);
#else
  compiler.createDiagnostics();
  compiler.createFileManager(files);
#endif
}

/// Applies what follows each `-mllvm`. That is global, but a process compiles only once.
void tune_passes(std::vector<std::string> options) {
  if (options.empty()) return;
  options.insert(options.begin(), "clang");
  // An LLVM that has lost one of them still compiles.
  llvm::cl::ParseCommandLineOptions(static_cast<int>(options.size()), c_strings(options).data(), "",
                                    &llvm::nulls());
}

/// Clang picks its passes by the level only after this callback, and has set up the back end
/// before. So lowering the level there leaves just these passes, and still gives optimised machine
/// code.
void replace_passes(clang::CodeGenOptions& options, std::string_view text) {
  options.PassBuilderCallbacks.emplace_back([&options, text](llvm::PassBuilder& builder) {
    auto passes = std::make_shared<llvm::ModulePassManager>();
    if (llvm::errorToBool(builder.parsePassPipeline(*passes, text))) return;
    options.OptimizationLevel = 0;
    builder.registerPipelineStartEPCallback(
        [passes](llvm::ModulePassManager& all, auto...) { all.addPass(std::move(*passes)); });
  });
}

class Precompile : public clang::GeneratePCHAction {
 public:
  explicit Precompile(std::set<std::string>& identifiers) : identifiers_(&identifiers) {}

 protected:
  void EndSourceFileAction() override {
    for (const auto& entry : getCompilerInstance().getPreprocessor().getIdentifierTable()) {
      identifiers_->insert(entry.getKey().str());
    }
  }

 private:
  std::set<std::string>* identifiers_;
};

/// Runs `action`, and gives what it writes.
std::optional<std::string> run(std::unique_ptr<clang::FrontendAction> action, const Recipe& recipe,
                               const std::vector<std::string>& arguments,
                               std::string_view passes = {}) {
  register_back_ends();
  const FileSystem files = llvm::makeIntrusiveRefCnt<Files>(recipe);

  clang::CompilerInstance argument_reader;
  connect(argument_reader, files);
  auto compiler = std::make_unique<clang::CompilerInstance>();
  if (!clang::CompilerInvocation::CreateFromArgs(compiler->getInvocation(), c_strings(arguments),
                                                 argument_reader.getDiagnostics())) {
    return std::nullopt;
  }
  connect(*compiler, files);
  tune_passes(compiler->getFrontendOpts().LLVMArgs);
  if (!passes.empty()) replace_passes(compiler->getCodeGenOpts(), passes);

  llvm::SmallString<0> object;
  compiler->setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));
  const bool succeeded = compiler->ExecuteAction(*action);
  // The process is about to end, which frees all this faster.
  llvm::BuryPointer(std::move(action));
  llvm::BuryPointer(std::move(compiler));
  if (!succeeded) return std::nullopt;
  return std::string(object.str());
}

}  // namespace

std::optional<std::string> run_clang(const Recipe& recipe,
                                     const std::vector<std::string>& arguments,
                                     std::string_view passes) {
  return run(std::make_unique<clang::EmitObjAction>(), recipe, arguments, passes);
}

std::optional<std::set<std::string>> precompile_header(const std::vector<std::string>& arguments) {
  std::set<std::string> identifiers;
  if (!run(std::make_unique<Precompile>(identifiers), {}, arguments)) return std::nullopt;
  return identifiers;
}

bool run_lld(const std::vector<std::string>& arguments) {
  const bool succeeded = lld::elf::link(c_strings(arguments), llvm::outs(), llvm::errs(),
                                        /*exitEarly=*/false, /*disableOutput=*/false);
  llvm::outs().flush();
  return succeeded;
}

bool llvm_is_as_built() {
  return clang::getClangFullVersion().find(CLANG_VERSION_STRING) != std::string::npos;
}

}  // namespace kernkeep::inline v1::worker
