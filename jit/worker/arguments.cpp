#include "jit/worker/arguments.hpp"

#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using Arguments = std::vector<std::string>;

void add(Arguments& arguments, std::initializer_list<std::string> more) {
  arguments.insert(arguments.end(), more);
}

void add_target(Arguments& arguments, Target target) {
  const TargetInfo& info = info_of(target);
  add(arguments, {"-triple", std::string(info.architecture.triple)});
  for (const std::string& option : pieces_of(info.clang_options, ' ')) add(arguments, {option});
}

void add_language(Arguments& arguments, Language language) {
  if (language == Language::c) {
    add(arguments, {"-x", "c", "-std=gnu17"});
  } else {
    add(arguments, {"-x", "c++", "-std=gnu++20", "-fno-rtti", "-fvisibility-inlines-hidden"});
    // Nothing is torn down at exit, when other threads may still be in a kernel.
    add(arguments, {LLVM_VERSION_MAJOR < 20 ? "-fno-c++-static-destructors"
                                            : "-fc++-static-destructors=none"});
  }
  add(arguments, {"-fgnuc-version=4.2.1", "-nostdsysteminc", "-nobuiltininc", "-I", "."});
  add(arguments, {"-internal-isystem", "/clang", "-internal-isystem", "/include"});
}

void add_optimisation(Arguments& arguments, const Recipe& recipe) {
  std::string level = "-O2";
  for (const std::string& option : recipe.options) {
    if (option.starts_with("-O")) level = option;
  }
  if (level == "-Ovector") {
    // Loops that carry a pragma are still unrolled.
    add(arguments, {"-O2", "-fno-unroll-loops"});
    return;
  }
  add(arguments, {level});
  if (level == "-O0" || level == "-O1") return;
  if (!has_option(recipe, "-fno-vectorize")) add(arguments, {"-vectorize-loops"});
  if (!has_option(recipe, "-fno-slp-vectorize")) add(arguments, {"-vectorize-slp"});
}

void add_debug_information(Arguments& arguments) {
  add(arguments, {"-debug-info-kind=constructor", "-dwarf-version=4", "-debugger-tuning=gdb"});
  add(arguments, {"-mframe-pointer=all"});
  add(arguments, {"-fdebug-compilation-dir=" + jit::source_directory_placeholder()});
}

}  // namespace

bool has_option(const Recipe& recipe, std::string_view option) {
  return std::ranges::find(recipe.options, option) != recipe.options.end();
}

std::vector<std::string> clang_arguments(const Identity& kernel) {
  const Recipe& recipe = kernel.recipe;
  Arguments arguments{"-emit-obj", "-disable-free", "-disable-llvm-verifier",
                      "-discard-value-names"};
  add(arguments, {"-mrelocation-model", "pic", "-pic-level", "2", "-funwind-tables=2"});
  add(arguments, {"-ffp-contract=off", "-mconstructor-aliases", "-fno-ident"});
  add(arguments, {"-ferror-limit", "10", "-main-file-name", jit::source_name(recipe)});
  add_target(arguments, kernel.target);
  add_language(arguments, recipe.language);
  add_optimisation(arguments, recipe);
  if (has_option(recipe, jit::debug_option)) add_debug_information(arguments);
  for (const std::string& option : recipe.options) {
    const auto translated = jit::translate_option(option);
    if (!translated) throw std::invalid_argument("the option " + option + " is not allowed");
    arguments.insert(arguments.end(), translated->begin(), translated->end());
  }
  for (const auto& [name, value] : recipe.defines) add(arguments, {"-D", (name + '=') += value});
  // Last, so that no option undoes it. A pragma still can, and then gets a fixed date.
  add(arguments, {"-Werror=date-time", "-source-date-epoch", "0", jit::source_name(recipe)});
  return arguments;
}

}  // namespace kernkeep::inline v1::worker
