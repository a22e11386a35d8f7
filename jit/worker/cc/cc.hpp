#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"
#include "kernkeep/target.hpp"

// The worker as a plain compiler. Clang's own driver reads the command and plans the jobs, on the
// machine's files, with the embedded ones as its system root. Each function that runs something
// gives an exit status, and may be called once in a process.
namespace kernkeep::inline v1::worker::cc {

using Words = std::vector<std::string>;

/// Does what `clang` or `clang++` does with these arguments.
int run_driver(Language language, const Words& words);

/// The first argument of a job that links. The others start with "-cc1" or "-cc1as".
inline constexpr std::string_view linker_mode = "--ld";

/// Runs one job of the driver.
int run_job(std::string_view mode, const Words& words);

/// A path for a text that is in no file.
inline constexpr std::string_view given_source = "/kernkeep-builtin/source";
/// `clang -cc1`, which finds `source` at `given_source`.
int run_front_end(const Words& words, const std::string& source = {});
/// `clang -cc1as`.
int run_assembler(const Words& words);
/// `ld.lld`, for which the embedded libraries become files.
int run_linker(const Words& words);

/// One option or input of a command, as Clang divides it.
struct Argument {
  Words words;
  bool is_known = true;
};

/// The Target whose system root the command needs.
Target target_of(const std::vector<Argument>& arguments);

/// Our defaults, and then `arguments` less the options with which GCC is only tuned.
Words driver_arguments(const std::vector<Argument>& arguments);

/// Where the machine keeps other libraries for `target`.
Words library_directories(Target target);

/// The answer to -print-search-dirs, by which PyTensor looks for a BLAS.
std::string search_directories();

}  // namespace kernkeep::inline v1::worker::cc
