#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "jit/worker/files.hpp"

// Clang and LLD. Both keep global state and never free memory here, so a process may call each
// once. They write their diagnostics to the standard error stream.
namespace kernkeep::inline v1::worker {

/// Runs the compiler proper, which sees nothing but `files`. Gives a relocatable object, or nothing
/// after an error. Any `passes` replace the usual ones, if this LLVM knows them.
std::optional<std::string> run_clang(const Files& files, const std::vector<std::string>& arguments,
                                     std::string_view passes);

/// What the preprocessor did outside the embedded headers.
struct Reading {
  /// Equal for two runs that read the same texts in the same order, and took the same branches.
  std::vector<std::uint64_t> trace;
  /// The paths of the files that have `#pragma once`.
  std::set<std::string> once_only;
};

/// Runs the preprocessor alone, in silence, and on past any error. It may be called again.
Reading preprocess(const Files& files, const std::vector<std::string>& arguments);

/// Precompiles an embedded header into the file that `arguments` name. Gives the identifiers that
/// it has read, or nothing after an error.
std::optional<std::set<std::string>> precompile_header(const std::vector<std::string>& arguments);

/// Runs the ELF linker, and says whether it succeeded.
bool run_lld(const std::vector<std::string>& arguments);

/// Whether LLVM is the release that the worker was built against. A shared one can change.
bool llvm_is_as_built();

}  // namespace kernkeep::inline v1::worker
