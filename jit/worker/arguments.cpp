#include "jit/worker/arguments.hpp"

#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/options.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/imports.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using Arguments = std::vector<std::string>;
using jit::has_option;
using jit::last_of;

void add(Arguments& arguments, std::initializer_list<std::string> more) {
  arguments.insert(arguments.end(), more);
}

void add_target(Arguments& arguments, Target target) {
  const TargetInfo& info = info_of(target);
  add(arguments, {"-triple", std::string(info.architecture.triple)});
  for (const std::string& option : pieces_of(info.clang_options, ' ')) add(arguments, {option});
}

void add_language(Arguments& arguments, const Recipe& recipe) {
  add(arguments, {"-fgnuc-version=4.2.1"});
  const std::string_view exceptions = last_of(recipe, {"-fexceptions", "-fno-exceptions"});
  if (recipe.language == Language::c) {
    add(arguments, {"-x", "c", "-std=gnu17"});
    if (exceptions == "-fexceptions") add(arguments, {"-fexceptions"});
    return;
  }
  add(arguments, {"-x", "c++", "-std=gnu++20", "-fvisibility-inlines-hidden"});
  // A recipe can import no module, and with them Clang looks up every builtin in the prelude.
  add(arguments, {"-fno-cxx-modules"});
  if (exceptions != "-fno-exceptions") {
    add(arguments, {"-fexceptions", "-fcxx-exceptions"});
  }
  if (last_of(recipe, {"-frtti", "-fno-rtti"}) == "-fno-rtti") {
    add(arguments, {"-fno-rtti"});
  }
}

void add_folder(Arguments& arguments, const std::string& folder) {
  add(arguments, {"-I", folder, "--embed-dir=" + folder});
}

void add_directories(Arguments& arguments, const Identity& kernel) {
  const std::string root = system_root(kernel.target);
  const auto search = [&](const std::string& path) {
    add(arguments, {"-internal-isystem", builtin(path)});
  };
  add(arguments, {"-nostdsysteminc", "-nobuiltininc"});
  add_folder(arguments, ".");
  for (const std::size_t folder : jit::folders_of(kernel.recipe))
    add_folder(arguments, jit::numbered_folder(folder));
  if (has_system(kernel.target) && !has_option(kernel.recipe, jit::shared_option)) {
    search("/wrappers");
  }
  if (kernel.recipe.language == Language::cxx) search(root + "/c++");
  search("/clang/include");
  search(root + "/usr/include");
}

void add_openmp(Arguments& arguments, const Identity& kernel) {
  if (!has_option(kernel.recipe, "-fopenmp")) {
    add(arguments, {"-Wsource-uses-openmp", "-Wno-error=source-uses-openmp"});
    return;
  }
  if (!embedded_text("/clang/include/omp.h")) {
    throw std::runtime_error("error: this kernkeep was built without libomp, which -fopenmp needs");
  }
  add(arguments, {"-fopenmp", "-include", builtin("/support/openmp.h")});
}

void add_vector_functions(Arguments& arguments, const Identity& kernel) {
  const Recipe& recipe = kernel.recipe;
  const std::string_view choice = last_of(recipe, {"-fveclib=libmvec", "-fveclib=none"});
  const bool wanted = choice.empty()
                          ? has_option(recipe, "-ffast-math") || jit::level_of(recipe) == "-Ofast"
                          : choice == "-fveclib=libmvec";
  if (!wanted) return;
  for (const std::string& option : vector_function_options(kernel.target)) add(arguments, {option});
}

void add_optimisation(Arguments& arguments, const Recipe& recipe) {
  std::string level(jit::level_of(recipe));
  if (level == "-O" || level == "-Og") level = "-O1";
  if (level == "-Ofast") level = "-O3";
  if (level == "-Ovector") {
    // Loops that carry a pragma are still unrolled.
    add(arguments, {"-O2", "-fno-unroll-loops"});
    return;
  }
  add(arguments, {level});
  if (level == "-O0" || level == "-O1") return;
  if (level == "-O3") {
    arguments.insert(arguments.end(), loop_nest_options.begin(), loop_nest_options.end());
  }
  if (last_of(recipe, {"-fno-vectorize", "-fno-tree-vectorize"}).empty())
    add(arguments, {"-vectorize-loops"});
  if (!has_option(recipe, "-fno-slp-vectorize")) add(arguments, {"-vectorize-slp"});
}

void add_debug_information(Arguments& arguments) {
  add(arguments, {"-debug-info-kind=constructor", "-dwarf-version=4", "-debugger-tuning=gdb"});
  add(arguments, {"-mframe-pointer=all"});
  add(arguments, {"-fdebug-compilation-dir=" + jit::source_directory_placeholder()});
}

/// All but what is read and what is written.
Arguments common_arguments(Identity kernel, const Profile* profile) {
  Recipe& recipe = kernel.recipe;
  Arguments arguments{"-disable-free", "-disable-llvm-verifier", "-discard-value-names"};
  add(arguments, {"-mrelocation-model", "pic", "-pic-level", "2", "-funwind-tables=2"});
  add(arguments, {"-ffp-contract=off", "-mconstructor-aliases", "-fno-ident"});
  add(arguments, {"-ferror-limit", "10", "-main-file-name", jit::source_name(recipe)});
  if (profile) {
    const Arguments options = pieces_of(profile->options, ' ');
    recipe.options.insert(recipe.options.begin(), options.begin(), options.end());
    add(arguments, {"-internal-isystem", builtin("/include")});
  }
  add_target(arguments, kernel.target);
  add_language(arguments, recipe);
  add_directories(arguments, kernel);
  add_openmp(arguments, kernel);
  add_optimisation(arguments, recipe);
  add_vector_functions(arguments, kernel);
  if (has_option(recipe, jit::debug_option)) add_debug_information(arguments);
  for (const auto& [name, value] : recipe.defines) add(arguments, {"-D", (name + '=') += value});
  if (last_of(recipe, {"-fmath-errno", "-fno-math-errno"}) == "-fmath-errno")
    add(arguments, {"-fmath-errno"});
  for (const std::string& option : recipe.options) {
    if (option.starts_with("-O") && option != jit::level_of(recipe)) continue;
    const auto translated = jit::translate_option(option);
    if (!translated) throw std::invalid_argument("the option " + option + " is not allowed");
    arguments.insert(arguments.end(), translated->begin(), translated->end());
  }
  // Last, so that no option undoes it. A pragma still can, and then gets a fixed date.
  add(arguments, {"-Werror=date-time", "-source-date-epoch", "0"});
  return arguments;
}

}  // namespace

std::vector<std::string> vector_function_options(Target target) {
  // LLVM calls glibc's AVX2 functions for any vector of that width, whatever the processor has.
  if (!runs_on(Target::x86_64_v3, target)) return {};
  const auto known = providers_of({"_ZGVdN4v_exp", "_ZGVdN4v_tan"}, target);
  if (known.empty()) return {};
  if (known.contains("_ZGVdN4v_tan")) return {"-fveclib=libmvec"};
  return {"-fveclib=libmvec", "-fno-builtin-tan", "-fno-builtin-tanf"};  // Before glibc 2.35.
}

std::vector<std::string> clang_arguments(const Identity& kernel) {
  Arguments arguments = common_arguments(kernel, profile_of(kernel.recipe));
  for (const std::string& option : prelude_options(kernel)) add(arguments, {option});
  add(arguments, {"-emit-obj", jit::source_name(kernel.recipe)});
  return arguments;
}

std::vector<std::string> preprocessor_arguments(const Identity& kernel,
                                                const std::vector<std::size_t>& more_folders) {
  Arguments arguments = common_arguments(kernel, profile_of(kernel.recipe));
  for (const std::size_t folder : more_folders) add_folder(arguments, jit::numbered_folder(folder));
  add(arguments, {"-Eonly", jit::source_name(kernel.recipe)});
  return arguments;
}

std::vector<std::string> prelude_arguments(const Prelude& prelude, Target target) {
  Identity model{.target = target};
  if (prelude.profile) model.recipe.options = {std::string(prelude.profile->level)};
  Arguments arguments = common_arguments(model, prelude.profile);
  add(arguments, {"-fno-pch-timestamp", "-fpch-instantiate-templates"});
  add(arguments, {"-emit-pch", "-o", prelude.file(target), prelude.header()});
  return arguments;
}

std::string_view passes_for(const Recipe& recipe) {
  const Profile* const profile = profile_of(recipe);
  return profile && has_level_of(*profile, recipe) ? profile->passes : "";
}

}  // namespace kernkeep::inline v1::worker
