#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/Tool.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <stdexcept>

#include "cachekey/targets.hpp"
#include "jit/worker/cc/cc.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/instance.hpp"

namespace kernkeep::inline v1::worker::cc {
namespace {

namespace driver = clang::driver;

/// With the words of each @FILE in its place.
Words expanded(const Words& words) {
  const std::vector<const char*> given = c_strings(words);
  llvm::SmallVector<const char*> all(given.begin(), given.end());
  llvm::BumpPtrAllocator memory;
  if (auto error = driver::expandResponseFiles(all, /*ClangCLMode=*/false, memory)) {
    throw std::runtime_error(llvm::toString(std::move(error)));
  }
  return {all.begin(), all.end()};
}

std::vector<Argument> divide(const Words& words, const llvm::opt::OptTable& options) {
  const std::vector<const char*> pointers = c_strings(words);
  const llvm::opt::InputArgList list(pointers.data(), pointers.data() + pointers.size());
  std::vector<Argument> arguments;
  for (unsigned next = 0; next < words.size();) {
    const unsigned first = next;
    if (words[first].empty()) {
      ++next;
      continue;
    }
    const auto parsed =
        options.ParseOneArg(list, next, llvm::opt::Visibility(llvm::opt::DefaultVis));
    next = std::min<unsigned>(next, words.size());  // A value is missing, as the driver will say.
    arguments.push_back(
        {{words.begin() + first, words.begin() + next},
         !parsed || parsed->getOption().getKind() != llvm::opt::Option::UnknownClass});
  }
  return arguments;
}

/// A link that starts no process. It comes last, and the driver runs any jobs before it apart.
class Link : public driver::Command {
 public:
  Link(const Command& planned, Target target, const llvm::opt::ArgList& strings)
      : Command(planned) {
    llvm::opt::ArgStringList arguments{strings.MakeArgString(llvm::StringRef(linker_mode))};
    arguments.append(planned.getArguments());
    for (const std::string& directory : library_directories(target)) {
      arguments.push_back(strings.MakeArgString("-L" + directory));
    }
    replaceArguments(arguments);
  }

  int Execute(llvm::ArrayRef<std::optional<llvm::StringRef>>, std::string*,
              bool* failed_to_start) const override {
    if (failed_to_start) *failed_to_start = false;
    return run_job(linker_mode, {getArguments().begin() + 1, getArguments().end()});
  }
};

void link_here(driver::Compilation& compilation, const std::string& self, Target target) {
  // The list is the compilation's to change, but it offers no way to replace a job.
  for (auto& job : const_cast<driver::JobList::list_type&>(compilation.getJobs().getJobs())) {
    if (!job->getCreator().isLinkJob() || job->getExecutable() != self) continue;
    job = std::make_unique<Link>(*job, target, compilation.getArgs());
  }
}

/// Commands are written for GCC, which gives none of these warnings.
void quieten(clang::DiagnosticsEngine& diagnostics, const Words& command) {
  const auto has = [&](std::string_view word) { return std::ranges::count(command, word) != 0; };
  const auto ignore = [&](llvm::StringRef group) {
    diagnostics.setSeverityForGroup(clang::diag::Flavor::WarningOrError, group,
                                    clang::diag::Severity::Ignored);
  };
  for (const char* group :
       {"deprecated", "deprecated-ofast", "overriding-option", "unused-command-line-argument"}) {
    ignore(group);
  }
  // Clang counts this one among the options that only tune.
  if (!has("-fsingle-precision-constant")) ignore("ignored-optimization-argument");
  diagnostics.setIgnoreAllWarnings(has("-w"));
}

}  // namespace

int run_job(std::string_view mode, const Words& words) {
  if (mode == linker_mode) return run_linker(words);
  return mode == "-cc1" ? run_front_end(expanded(words)) : run_assembler(expanded(words));
}

int run_driver(Language language, const Words& words) {
  const std::string self = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  const auto files = over_the_machine(builtin_or_machine);
  const char* const name = language == Language::c ? "kernkeep-cc" : "kernkeep-c++";

#if LLVM_VERSION_MAJOR >= 21
  clang::DiagnosticOptions style;
#else
  auto* const style = new clang::DiagnosticOptions;  // Its users count references to it.
#endif
  auto* const printer = new clang::TextDiagnosticPrinter(llvm::errs(), style);
  printer->setPrefix(name);
  clang::DiagnosticsEngine diagnostics(llvm::makeIntrusiveRefCnt<clang::DiagnosticIDs>(), style,
                                       printer);
  driver::Driver planner(self, info_of(host_target()).architecture.triple, diagnostics, name,
                         files);
  planner.Name = name;
  // Nothing is looked for beside the worker, so its place changes no result.
  planner.Dir = builtin("/bin");
  planner.ResourceDir = builtin("/clang");
  const auto run_here = [](llvm::SmallVectorImpl<const char*>& job) {
    return run_job(job[1], {job.begin() + 2, job.end()});
  };
  planner.CC1Main = run_here;

  const std::vector<Argument> arguments = divide(expanded(words), planner.getOpts());
  Words command{self, language == Language::c ? "--driver-mode=gcc" : "--driver-mode=g++",
                "-fuse-ld=lld", "--ld-path=" + self};
  std::ranges::move(driver_arguments(arguments), std::back_inserter(command));
  quieten(diagnostics, command);

  const std::vector<const char*> pointers = c_strings(command);
  const std::unique_ptr<driver::Compilation> compilation(planner.BuildCompilation(pointers));
  llvm::outs().flush();
  if (!compilation || compilation->containsError()) return EXIT_FAILURE;
  link_here(*compilation, self, target_of(arguments));
  llvm::SmallVector<std::pair<int, const driver::Command*>> failures;
  const int status = planner.ExecuteCompilation(*compilation, failures);
  return status == 0 && failures.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace kernkeep::inline v1::worker::cc
