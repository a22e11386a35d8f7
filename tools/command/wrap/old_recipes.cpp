// A recipe of release 0.2 holds the source, the headers and the options that changed its code. It
// does not say how the command spelled the Target or the standard, so each spelling is built.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/spelling.hpp"
#include "command/cli/escapes.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/precompiling.hpp"
#include "command/wrap/role.hpp"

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

/// Writes the recipe's files, and gives the words that name them.
Words unpack(const WantedKernel& kernel, const std::string& root) {
  const Recipe& recipe = kernel.recipe;
  const fs::path folder = root + "/1/2/3/4/5/6/7/8";  // A header's name may begin with eight "../".
  const auto write = [&](const std::string& name, const std::string& text) {
    const fs::path path = (folder / name).lexically_normal();
    if (!path.native().starts_with(root + '/')) {
      throw Error(ErrorCode::invalid_argument, kernel.label() + " has the file " + quote(name));
    }
    fs::create_directories(path.parent_path());
    replace_file(path, text);
    return path;
  };
  for (const auto& [name, text] : recipe.headers) {
    if (!is_installed(name, text)) write(name, text);
  }
  const bool is_c = recipe.language == Language::c;
  const std::string name = std::string(file_name(recipe.name)) + (is_c ? ".c" : ".cpp");
  return {"-I" + folder.native(), write(name, recipe.source)};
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
      throw Error(ErrorCode::invalid_argument, kernel.label() + " has the option " + quote(word));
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
  const Words files = joined(unpack(kernel, folder.path()), {"-c", "-o", folder.path() + "/x.o"});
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
  for (CarriedEntry& entry : entries_in_cache(cache)) {
    const auto is_same = [&](const CarriedEntry& other) {
      return other.space == entry.space && other.identity == entry.identity;
    };
    if (std::ranges::none_of(selection.entries, is_same)) {
      selection.entries.push_back(std::move(entry));
    }
  }
}

}  // namespace kernkeep::inline v1::command::wrap
