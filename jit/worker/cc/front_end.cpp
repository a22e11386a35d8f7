#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/FrontendTool/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/BuryPointer.h>

#include "jit/worker/cc/cc.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/instance.hpp"

namespace kernkeep::inline v1::worker::cc {
namespace {

/// Writes the rule for Make without the embedded headers, which Make would not find.
class RuleWriter : public clang::DependencyFileGenerator {
 public:
  using DependencyFileGenerator::DependencyFileGenerator;

  void maybeAddDependency(llvm::StringRef path, bool from_module, bool is_system, bool is_module,
                          bool is_missing) override {
    if (path.starts_with(builtin_root)) return;
    DependencyFileGenerator::maybeAddDependency(path, from_module, is_system, is_module,
                                                is_missing);
  }
};

bool only_preprocesses(const clang::FrontendOptions& options) {
  return options.ProgramAction == clang::frontend::PrintPreprocessedInput ||
         options.ProgramAction == clang::frontend::RunPreprocessorOnly;
}

}  // namespace

int run_front_end(const Words& words, const std::string& source) {
  clang::noteBottomOfStack();
  const auto files = [&](const std::string& path) {
    if (path == given_source) return std::optional(Node{Node::Kind::file, path, source});
    return builtin_or_machine(path);
  };
  auto compiler = make_compiler(over_the_machine(files), words);
  if (!compiler) return EXIT_FAILURE;

  if (clang::DependencyOutputOptions& rule = compiler->getDependencyOutputOpts();
      !rule.OutputFile.empty()) {
    compiler->addDependencyCollector(std::make_shared<RuleWriter>(rule));
    rule.OutputFile.clear();
  }
  const clang::LangOptions& language = compiler->getLangOpts();
  if (language.OpenMP != 0 && language.OpenMPSimd == 0 &&
      !only_preprocesses(compiler->getFrontendOpts())) {
    compiler->getPreprocessorOpts().Includes.push_back(builtin("/support/openmp.h"));
  }
  const bool succeeded = clang::ExecuteCompilerInvocation(compiler.get());
  llvm::outs().flush();
  llvm::BuryPointer(std::move(compiler));
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace kernkeep::inline v1::worker::cc
