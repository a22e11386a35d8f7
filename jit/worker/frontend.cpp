#include "jit/worker/frontend.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Version.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <lld/Common/Driver.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/xxhash.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <tuple>

#include "jit/worker/embedded.hpp"
#include "jit/worker/inline_all.hpp"
#include "jit/worker/instance.hpp"
#include "jit/worker/vector_calls.hpp"

LLD_HAS_DRIVER(elf)

#ifdef KERNKEEP_STATIC_LLVM
/// Distributions build LLVM's archives to call Polly, which no kernel uses.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {  // NOLINT: LLVM fixes the name and the linkage.
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}
#endif

namespace kernkeep::inline v1::worker {
namespace {

namespace vfs = llvm::vfs;
using SharedFileSystem = llvm::IntrusiveRefCntPtr<vfs::FileSystem>;

vfs::Status status_of(const llvm::Twine& path, const Node& node) {
  namespace fs = llvm::sys::fs;
  const fs::UniqueID identity(~std::uint64_t{0}, llvm::xxh3_64bits(node.name));
  const bool is_file = node.kind == Node::Kind::file;
  return {path,
          identity,
          {},
          0,
          0,
          node.text.size(),
          is_file ? fs::file_type::regular_file : fs::file_type::directory_file,
          fs::all_all};
}

class OpenNode : public vfs::File {
 public:
  OpenNode(vfs::Status status, std::string_view text) : status_(std::move(status)), text_(text) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine&, std::int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, status_.getName(), false);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::string_view text_;
};

/// `Files` as LLVM wants them, over another file system.
class Overlay : public vfs::ProxyFileSystem {
 public:
  Overlay(Files files, SharedFileSystem below)
      : ProxyFileSystem(std::move(below)), files_(std::move(files)) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    const auto node = files_(path.str());
    if (!node) return ProxyFileSystem::status(path);
    if (node->kind == Node::Kind::absent) return std::errc::no_such_file_or_directory;
    return status_of(path, *node);
  }
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const auto node = files_(path.str());
    if (!node) return ProxyFileSystem::openFileForRead(path);
    if (node->kind != Node::Kind::file) return std::errc::no_such_file_or_directory;
    return std::make_unique<OpenNode>(status_of(path, *node), node->text);
  }

 private:
  Files files_;
};

SharedFileSystem sealed(const Files& files) {
  const auto nothing = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  std::ignore = nothing->setCurrentWorkingDirectory(recipe_directory);
  return llvm::makeIntrusiveRefCnt<Overlay>(files, nothing);
}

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
void connect(clang::CompilerInstance& compiler, const SharedFileSystem& files) {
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

void add_own_passes(llvm::PassBuilder& builder) {
  builder.registerVectorizerStartEPCallback(
      [](llvm::FunctionPassManager& passes, auto...) { passes.addPass(PrepareVectorCalls()); });
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::ModulePassManager& passes, auto) {
        if (name == "inline-all") passes.addPass(InlineAll());
        return name == "inline-all";
      });
}

class EmitObject : public clang::EmitObjAction {
 protected:
  void ExecuteAction() override {
    // Made later, while a prelude is being read, `va_list` gets two rival declarations:
    // https://github.com/llvm/llvm-project/issues/61931
    getCompilerInstance().getASTContext().getBuiltinVaListDecl();
    EmitObjAction::ExecuteAction();
  }
};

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

/// Writes down what the preprocessor does in all but the embedded files, and which of those it
/// enters from there.
class Tracer : public clang::PPCallbacks {
 public:
  Tracer(clang::Preprocessor& preprocessor, Reading& reading)
      : preprocessor_(&preprocessor), reading_(&reading) {}

  void LexedFileChanged(clang::FileID entered, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID left,
                        clang::SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile) {
      if (own_file(entered)) {
        note(sources().getBufferData(entered));
      } else if (const auto file = sources().getFileEntryRefForID(entered);
                 file && own_file(left)) {
        // Without its folder, which differs by Target.
        note(llvm::sys::path::filename(file->getName()));
      }
    } else if (const auto file = own_file(left)) {
      if (!preprocessor_->getHeaderSearchInfo().getFileInfo(*file).isPragmaOnce) return;
      reading_->once_only.insert(file->getName().str());
    }
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override {
    const auto [file, offset] = sources().getDecomposedLoc(range.getBegin());
    if (own_file(file)) reading_->trace.push_back(offset);
  }

  void EmbedDirective(clang::SourceLocation, llvm::StringRef, bool,
                      clang::OptionalFileEntryRef file,
                      const clang::LexEmbedParametersResult&) override {
    if (!file) return;
    if (const auto bytes = sources().getMemoryBufferForFileOrNone(*file)) note(bytes->getBuffer());
  }

 private:
  clang::SourceManager& sources() const { return preprocessor_->getSourceManager(); }
  void note(llvm::StringRef text) { reading_->trace.push_back(llvm::xxh3_64bits(text)); }

  clang::OptionalFileEntryRef own_file(clang::FileID id) const {
    const auto file = sources().getFileEntryRefForID(id);
    return file && !file->getName().starts_with(builtin_root) ? file : std::nullopt;
  }

  clang::Preprocessor* preprocessor_;
  Reading* reading_;
};

class Trace : public clang::PreprocessOnlyAction {
 public:
  Reading reading;

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<Tracer>(preprocessor, reading));
    return true;
  }
};

/// Runs `action`, and gives what it writes.
std::optional<std::string> run(std::unique_ptr<clang::FrontendAction> action, const Files& files,
                               const std::vector<std::string>& arguments,
                               std::string_view passes = {}) {
  auto compiler = make_compiler(sealed(files), arguments);
  if (!compiler) return std::nullopt;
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

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

SharedFileSystem over_the_machine(Files files) {
  return llvm::makeIntrusiveRefCnt<Overlay>(std::move(files), vfs::getRealFileSystem());
}

std::unique_ptr<clang::CompilerInstance> make_compiler(const SharedFileSystem& files,
                                                       const std::vector<std::string>& arguments) {
  register_back_ends();
  clang::CompilerInstance argument_reader;
  connect(argument_reader, files);
  auto compiler = std::make_unique<clang::CompilerInstance>();
  clang::CompilerInvocation& invocation = compiler->getInvocation();
  clang::DiagnosticsEngine& diagnostics = argument_reader.getDiagnostics();
  if (!clang::CompilerInvocation::CreateFromArgs(invocation, c_strings(arguments), diagnostics)) {
    return nullptr;
  }
  compiler->getCodeGenOpts().PassBuilderCallbacks.emplace_back(add_own_passes);
  connect(*compiler, clang::createVFSFromCompilerInvocation(invocation, diagnostics, files));
  return compiler;
}

std::optional<std::string> run_clang(const Files& files, const std::vector<std::string>& arguments,
                                     std::string_view passes) {
  return run(std::make_unique<EmitObject>(), files, arguments, passes);
}

Reading preprocess(const Files& files, const std::vector<std::string>& arguments) {
  Trace action;
  if (const auto compiler = make_compiler(sealed(files), arguments)) {
    compiler->getFrontendOpts().DisableFree = false;
    compiler->getDiagnostics().setSuppressAllDiagnostics(true);
    compiler->ExecuteAction(action);
  }
  return std::move(action.reading);
}

std::optional<std::set<std::string>> precompile_header(const std::vector<std::string>& arguments) {
  std::set<std::string> identifiers;
  const Recipe none;
  if (!run(std::make_unique<Precompile>(identifiers), files_of(none), arguments))
    return std::nullopt;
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
