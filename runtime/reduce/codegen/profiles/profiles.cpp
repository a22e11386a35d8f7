// How reductions are compiled. This file is a part of the worker, not of the library.
#include <array>

#include "jit/worker/profile.hpp"
#include "resolve/reductions.hpp"

namespace kernkeep::inline v1::worker {
namespace {

/// No exception may cross a reduction's loops or threads.
constexpr std::string_view arguments = "-fno-exceptions -fno-rtti";

// -O2 would polish each of a hundred small functions and then inline them all. The templates are
// vectorised by hand, so what is left is to get states into registers and to tidy the loops.
constexpr std::string_view short_passes =
    "function(lower-expect,sroa,early-cse),inline-all,globaldce,"
    "function(sroa,early-cse<memssa>,jump-threading,correlated-propagation,simplifycfg,"
    "instcombine<no-verify-fixpoint>,reassociate,"
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),simplifycfg,"
    "loop(loop-unroll-full,loop-idiom,indvars,loop-deletion),sroa,vector-combine,gvn,"
    "instcombine<no-verify-fixpoint>,jump-threading,adce,memcpyopt,dse,loop-mssa(licm),"
    "simplifycfg<hoist-common-insts;sink-common-insts>,vector-combine,"
    "instcombine<no-verify-fixpoint>,infer-alignment,loop-sink,div-rem-pairs)";

bool has_users_reducer(const Recipe& recipe) {
  return resolve::is_reduction(recipe) && recipe.source.find("<cmath>") != std::string::npos;
}

// Parsing the templates would take a fifth of a built-in kernel's compile.
constexpr auto table = std::to_array<Profile>({
    {"reducer", has_users_reducer, "-O2", true, arguments},
    {"reduction", resolve::is_reduction, "-Ovector", false, arguments, short_passes},
});

}  // namespace

std::span<const Profile> profiles() { return table; }

}  // namespace kernkeep::inline v1::worker
