#include <algorithm>
#include <initializer_list>

#include "cachekey/targets.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/cc/cc.hpp"
#include "jit/worker/embedded.hpp"

namespace kernkeep::inline v1::worker::cc {
namespace {

using Arguments = std::vector<Argument>;
using Starts = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view word, Starts starts) {
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

/// The last word of the last option that starts with one of these; empty if there is none.
std::string_view last(const Arguments& arguments, Starts starts) {
  std::string_view found;
  for (const Argument& argument : arguments) {
    if (starts_with_any(argument.words.front(), starts)) found = argument.words.back();
  }
  return found;
}

/// Whether an option that Clang does not know changes only how fast GCC's code is, or what GCC
/// reports. Any other stays an error, since it may change what the program means.
bool only_tunes_gcc(std::string_view option) {
  // gcc's own expansion of -march=native, which PyTensor copies, switches off much that is extinct.
  if (starts_with_any(option, {"-mno-", "-mabm", "-mhle", "-mmwait", "-mavx256-split-",
                               "-maccumulate-", "-malign-stringops", "-mmove-max=", "-mstore-max=",
                               "-mstringop-", "-mtune-ctrl=", "-mbranch-cost=", "-minline-",
                               "-gstatement-", "-gvariable-location-", "-gno-"})) {
    return true;
  }
  if (!option.starts_with("-f")) return false;
  option.remove_prefix(option.starts_with("-fno-") ? 5 : 2);
  return starts_with_any(option, {"aggressive-loop-",
                                  "align-",
                                  "allow-store-data-races",
                                  "auto-inc-dec",
                                  "branch-",
                                  "code-hoisting",
                                  "compare-elim",
                                  "conserve-stack",
                                  "cprop-",
                                  "crossjumping",
                                  "cse-",
                                  "dce",
                                  "devirtualize",
                                  "diagnostics-",
                                  "dse",
                                  "early-inlining",
                                  "fat-lto-",
                                  "forward-propagate",
                                  "gcse",
                                  "gnu-unique",
                                  "graphite",
                                  "guess-branch-",
                                  "hoist-",
                                  "if-conversion",
                                  "indirect-inlining",
                                  "inline-",
                                  "ipa-",
                                  "ira-",
                                  "isolate-",
                                  "ivopts",
                                  "lifetime-dse",
                                  "loop-",
                                  "lra-",
                                  "lto-",
                                  "merge-",
                                  "modulo-sched",
                                  "move-loop-",
                                  "opt-info",
                                  "optimize-",
                                  "partial-inlining",
                                  "peel-",
                                  "peephole",
                                  "predictive-",
                                  "prefetch-",
                                  "profile-partial-",
                                  "rename-",
                                  "reorder-",
                                  "rerun-",
                                  "sched",
                                  "sel-sched",
                                  "selective-sched",
                                  "shrink-wrap",
                                  "simd-cost-",
                                  "split-",
                                  "ssa-",
                                  "store-merging",
                                  "thread-jumps",
                                  "toplevel-",
                                  "tracer",
                                  "track-macro-",
                                  "tree-",
                                  "unroll-",
                                  "unswitch-",
                                  "use-linker-plugin",
                                  "var-tracking",
                                  "variable-expansion-",
                                  "vect-cost-",
                                  "version-loops-",
                                  "web"});
}

/// Whether Clang knows the option, and would fail on what it asks of GCC or of another linker.
bool is_for_other_tools(std::string_view option) {
  const bool counts_jobs = option.starts_with("-flto=") &&
                           option.find_first_not_of("0123456789", 6) == std::string_view::npos;
  return counts_jobs ||
         starts_with_any(option, {"-fuse-ld=", "--ld-path=", "-mtune=intel", "-fplugin=annobin",
                                  "-specs=/usr/lib/rpm/", "-mno-3dnow"});
}

/// Debian's name for the folders of an architecture.
std::string multiarch(Target target) {
  const std::string_view triple = info_of(target).architecture.triple;
  return std::string(triple.substr(0, triple.find('-'))) + "-linux-gnu";
}

/// The driver would look for some headers on the machine's disk, so each directory is named here.
void add_system_root(Words& words, const Arguments& arguments) {
  const auto has = [&](const char* option) {
    return std::ranges::count(arguments, Words{option}, &Argument::words) != 0;
  };
  const auto search = [&](const std::string& directory, const char* kind = "-internal-isystem") {
    if (!has("-nostdinc")) words.insert(words.end(), {"-Xclang", kind, "-Xclang", directory});
  };
  words.emplace_back("-nobuiltininc");
  if (!has("-nobuiltininc")) search(builtin("/clang/include"));
  if (!last(arguments, {"--sysroot"}).empty()) return;

  const Target target = target_of(arguments);
  const std::string root = builtin(system_root(target));
  words.insert(words.end(), {"--sysroot=" + root, "-nostdlibinc"});
  if (has("-nostdlibinc")) return;
  // Clang searches a directory of this kind before the others.
  if (!has("-nostdinc++") && !has("-stdlib=libc++")) search(root + "/c++", "-cxx-isystem");
  search(root + "/usr/include");
  search("/usr/local/include");
  search("/usr/include/" + multiarch(target));
  search("/usr/include");
}

/// GCC calls libmvec under -ffast-math, and so is several times faster on loops over `exp`.
void add_vector_functions(Words& words, const Arguments& arguments) {
  const bool fast = last(arguments, {"-ffast-math", "-fno-fast-math"}) == "-ffast-math" ||
                    last(arguments, {"-O", "-fno-fast-math"}) == "-Ofast";
  const std::string_view processor = last(arguments, {"-march="});
  const bool has_avx2 = processor == "-march=native"
                            ? runs_on(Target::x86_64_v3, host_target())
                            : starts_with_any(processor, {"-march=x86-64-v3", "-march=x86-64-v4"});
  if (!fast || !has_avx2 || !last(arguments, {"-mno-avx", "-mno-sse", "--sysroot"}).empty()) return;
  for (std::string& option : vector_function_options(Target::x86_64_v3)) {
    words.push_back(std::move(option));
  }
}

}  // namespace

Target target_of(const Arguments& arguments) {
  const std::string_view triple = last(arguments, {"--target=", "-target"});
  if (triple.empty()) return host_target();
  return triple.find("x86_64") == std::string_view::npos ? Target::aarch64 : Target::x86_64;
}

Words driver_arguments(const Arguments& arguments) {
  // Clang does not know all of GCC's warnings, and GCC is silent about a loop that stays scalar.
  Words words{"--no-default-config", "-Wno-unknown-warning-option", "-Wno-pass-failed"};
  words.emplace_back(
      "-fPIC");  // Most objects go into shared libraries, and not every tool says so.
  add_system_root(words, arguments);
  add_vector_functions(words, arguments);
  if (starts_with_any(last(arguments, {"-O"}), {"-O3", "-Ofast"}) &&
      last(arguments, {"-mllvm"}).empty()) {
    for (const char* word : loop_nest_options) words.insert(words.end(), {"-Xclang", word});
  }
  for (const Argument& argument : arguments) {
    const std::string& first = argument.words.front();
    if (is_for_other_tools(first) || (!argument.is_known && only_tunes_gcc(first))) continue;
    words.insert(words.end(), argument.words.begin(), argument.words.end());
  }
  return words;
}

Words library_directories(Target target) {
  Words directories;
  for (const std::string top : {"/usr/lib", "/lib", "/usr/local/lib"}) {
    directories.insert(directories.end(), {top + '/' += multiarch(target), top + "64", top});
  }
  return directories;
}

std::string search_directories() {
  std::string list;
  for (const std::string& directory : library_directories(host_target())) {
    (list += list.empty() ? '=' : ':') += directory;
  }
  return "programs: =\nlibraries: " + list;
}

}  // namespace kernkeep::inline v1::worker::cc
