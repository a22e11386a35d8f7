#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"

// Clang and LLD. Both keep global state and never free memory here, so a process may call each
// once. They write their diagnostics to the standard error stream.
namespace kernkeep::inline v1::worker {

/// Runs the compiler proper on `recipe`, in a file system that holds nothing but the recipe and the
/// embedded headers. Gives a relocatable object, or nothing after an error. Any `passes` replace
/// the usual ones, if this LLVM knows them.
std::optional<std::string> run_clang(const Recipe& recipe,
                                     const std::vector<std::string>& arguments,
                                     std::string_view passes);

/// Precompiles an embedded header into the file that `arguments` name. Gives the identifiers that
/// it has read, or nothing after an error.
std::optional<std::set<std::string>> precompile_header(const std::vector<std::string>& arguments);

/// Runs the ELF linker, and says whether it succeeded.
bool run_lld(const std::vector<std::string>& arguments);

/// Whether LLVM is the release that the worker was built against. A shared one can change.
bool llvm_is_as_built();

}  // namespace kernkeep::inline v1::worker
