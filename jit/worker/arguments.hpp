#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"
#include "jit/worker/preludes.hpp"

namespace kernkeep::inline v1::worker {

/// For -O3. LLVM vectorises only innermost loops. In a nest of short ones, such as FFCx writes, the
/// inner loop must be unrolled whole, and the next must not count as too short.
inline constexpr std::array loop_nest_options{"-mllvm", "-unroll-threshold-aggressive=800",
                                              "-mllvm", "-vectorizer-min-trip-count=4"};

/// Those that let loops call glibc's libmvec; none if `target` cannot.
std::vector<std::string> vector_function_options(Target target);

/// The command line of Clang's front end for a kernel. Clang's driver is not used: it would search
/// the machine for a toolchain. Throws std::exception for an option that is not allowed.
std::vector<std::string> clang_arguments(const Identity& kernel);

/// Those that only preprocess it, with some numbered folders after its own.
std::vector<std::string> preprocessor_arguments(const Identity& kernel,
                                                const std::vector<std::size_t>& more_folders);

/// Those that precompile `prelude`, into its file in the current directory.
std::vector<std::string> prelude_arguments(const Prelude& prelude, Target target);

/// The passes to run in place of those of the recipe's level, in the syntax of `opt`; or empty.
std::string_view passes_for(const Recipe& recipe);

}  // namespace kernkeep::inline v1::worker
