// A recipe of release 0.2 holds the source, the headers and the options that changed its code, so
// today's can be made from it. One of kernkeep-cc does not say how the command spelled the Target
// or the standard, so each spelling is built.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/text.hpp"
#include "command/cli/escapes.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/precompiling.hpp"
#include "command/wrap/role.hpp"
#include "jit/check.hpp"
#include "resolve/reductions.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

namespace fs = std::filesystem;

/// The options with which kernkeep-cc began each recipe.
const Words& leading_options() {
  static const Words options{"-shared", "-Wno-unknown-warning-option", "-ffp-contract=on"};
  return options;
}

bool is_old_recipe(const WantedKernel& kernel) {
  return std::ranges::mismatch(leading_options(), kernel.recipe.options).in1 ==
         leading_options().end();
}

/// Such a header was found among the system's, and must be again.
bool is_installed(const std::string& name, const std::string& text) {
  const std::initializer_list<const char*> folders{"/usr/local/include", "/usr/include",
                                                   "/usr/include/x86_64-linux-gnu",
                                                   "/usr/include/aarch64-linux-gnu"};
  return std::ranges::any_of(
      folders, [&](const char* folder) { return read_file(fs::path(folder) / name) == text; });
}

/// Where a recipe's files go within `root`: a header's name may begin with eight "../".
std::string folder_of_files(const ScratchFolder& root) { return root.path() + "/1/2/3/4/5/6/7/8"; }

/// Gives the file's path.
std::string write_file(const ScratchFolder& root, const Recipe& recipe, const std::string& name,
                       const std::string& text) {
  const fs::path path = (fs::path(folder_of_files(root)) / name).lexically_normal();
  if (!path.native().starts_with(fs::path(root.path() + '/').lexically_normal().native())) {
    throw bad_input("the kernel {} has the file {}", quote(recipe.name), quote(name));
  }
  fs::create_directories(folder_of_files(root));
  fs::create_directories(path.parent_path());
  replace_file(path, text);
  return path;
}

/// Writes the recipe's files, and gives the words that name them.
Words unpack(const Recipe& recipe, const ScratchFolder& root) {
  for (const auto& [name, text] : recipe.headers) {
    if (!is_installed(name, text)) write_file(root, recipe, name, text);
  }
  const bool is_c = recipe.language == Language::c;
  const std::string name = std::string(file_name(recipe.name)) + (is_c ? ".c" : ".cpp");
  return {"-I" + folder_of_files(root), write_file(root, recipe, name, recipe.source)};
}

/// The options that the user may have given, but for the machine's.
std::vector<Words> spellings_of_options(const WantedKernel& kernel) {
  const Recipe& recipe = kernel.recipe;
  Words options(recipe.options.begin() + std::ssize(leading_options()), recipe.options.end());
  const bool has_usual_standard = !options.empty() && options.front() == "-std=gnu++17";
  if (has_usual_standard) options.erase(options.begin());
  if (has(options, {"-g"}) && options.front() == "-fomit-frame-pointer") {
    options.erase(options.begin());
  }
  std::erase_if(options, [](const std::string& word) { return is_one_of(word, {"-l*", "-Wl,*"}); });
  for (const std::string& word : options) {
    // A bundle is data. It must not make the compiler load or run anything.
    if (!is_one_of(word, {"-O*", "-g", "-std=*", "-W*", "-w", "-f*", "-m*", "-U*", "-pedantic*",
                          "-pthread"}) ||
        is_one_of(word, {"-Wa,*", "-Wp,*", "-mllvm*"}) || word.find('/') != std::string::npos ||
        word.find("plugin") != std::string::npos) {
      throw bad_input("{} has the option {}", kernel.label(), quote(word));
    }
  }
  for (const auto& [name, value] : recipe.defines) {
    options.push_back(fmt::format("-D{}={}", name, value));
  }
  if (!has_usual_standard) return {options};
  return {options, joined({"-std=gnu++17"}, options)};
}

struct MachineSpelling {
  Words options;
  /// The value of KERNKEEP_TARGET.
  std::string_view target;
};

std::vector<MachineSpelling> spellings_of_machine(const WantedKernel& kernel) {
  const Target target = kernel.target;
  if (!runs_on(target, host_target()) && !runs_on(host_target(), target)) {
    throw Error(ErrorCode::compile_failed,
                kernel.label() + " came from kernkeep-cc; rebuild it on that architecture");
  }
  std::vector<MachineSpelling> spellings{{}, {{"-march=native"}, name_of(target)}};
  if (target != Target::aarch64) spellings.push_back({{fmt::format("-march={}", name_of(target))}});
  if (target == host_target()) spellings.push_back({{"-march=native"}});
  return spellings;
}

void rebuild(const WantedKernel& kernel, const std::string& compiler, const std::string& cache) {
  const ScratchFolder folder;
  const Words files = joined(unpack(kernel.recipe, folder), {"-c", "-o", folder.path() + "/x.o"});
  for (const MachineSpelling& machine : spellings_of_machine(kernel)) {
    const Words variables{"KERNKEEP_CACHE_DIR=" + cache,
                          "KERNKEEP_TARGET=" + std::string(machine.target),
                          "KERNKEEP_PATH=",
                          "KERNKEEP_NO_COMPILE=",
                          "KERNKEEP_DEBUG=",
                          "KERNKEEP_MAX_SIZE=0",
                          "KERNKEEP_MAX_FILES=0",
                          std::string(nested_variable) + '='};
    for (const Words& options : spellings_of_options(kernel)) {
      const Finished finished =
          run_child(joined(joined({compiler}, files), joined(machine.options, options)), variables);
      if (finished.status == 0) continue;
      throw Error(ErrorCode::compile_failed, "kernkeep-cc cannot rebuild " + kernel.label(),
                  pieces_of(finished.errors, '\n'));
    }
  }
}

}  // namespace

bool may_have_old_includes(const Recipe& recipe) {
  // Those of kernkeep-cc have no entries.
  return !recipe.headers.empty() && !recipe.entries.empty() && !resolve::is_reduction(recipe);
}

Recipe with_includes_followed(Recipe old, resolve::IncludeRecords& records) {
  jit::check_recipe(old);
  const ScratchFolder root;
  for (const auto& [name, text] : std::exchange(old.headers, {})) write_file(root, old, name, text);
  Settings settings = Settings::from_environment();
  settings.no_compile = true;  // The record is for the bundle alone.
  resolve::add_includes(old, {folder_of_files(root)}, std::make_shared<store::Tiers>(settings),
                        &records);
  return old;
}

void rebuild_old_recipes(Selection& selection) {
  if (std::ranges::none_of(selection.kernels, is_old_recipe)) return;
  const ScratchFolder folder;
  const std::string compiler = folder.path() + "/kernkeep-cc";
  const std::string cache = folder.path() + "/cache";
  fs::create_symlink(fs::read_symlink("/proc/self/exe"), compiler);
  for (const WantedKernel& kernel : selection.kernels) {
    if (is_old_recipe(kernel)) rebuild(kernel, compiler, cache);
  }
  std::erase_if(selection.kernels, is_old_recipe);
  for (Item& entry : items_in_cache(cache, /*with_entries=*/true)) {
    const auto is_same = [&](const Item& other) {
      return other.space == entry.space && other.identity == entry.identity;
    };
    if (std::ranges::none_of(selection.entries, is_same)) {
      selection.entries.push_back(std::move(entry));
    }
  }
}

}  // namespace kernkeep::inline v1::command::wrap
