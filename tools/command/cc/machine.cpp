#include "command/cc/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cachekey/spelling.hpp"
#include "command/cli/failure.hpp"

namespace kernkeep::inline v1::command::cc {
namespace {

/// GCC's names for a level, separated by spaces.
struct Names {
  Target target;
  /// The processors of which this is the highest level.
  std::string_view processors;
  /// The extensions that it adds to the level below.
  std::string_view extensions;
};

constexpr auto levels = std::to_array<Names>({
    {Target::x86_64, "x86-64 nocona core2", "mmx sse sse2 fpmath=sse"},
    {Target::x86_64_v2, "x86-64-v2 nehalem westmere sandybridge ivybridge",
     "sse3 ssse3 sse4 sse4.1 sse4.2 popcnt cx16"},
    {Target::x86_64_v3,
     "x86-64-v3 core-avx2 haswell broadwell skylake alderlake znver1 znver2 znver3",
     "avx avx2 fma f16c bmi bmi2 lzcnt movbe"},
    {Target::x86_64_v4,
     "x86-64-v4 skylake-avx512 cascadelake icelake-client icelake-server sapphirerapids znver4 "
     "znver5",
     "avx512f avx512bw avx512cd avx512dq avx512vl"},
    {Target::aarch64, "armv8-a neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2", ""},
});

Target level_named(std::string_view Names::* list, std::string_view name, std::string_view option) {
  for (const Names& level : levels) {
    const std::vector<std::string> names = pieces_of(level.*list, ' ');
    if (std::ranges::find(names, name) != names.end()) return level.target;
  }
  throw UsageError(fmt::format(
      "the option {} is not supported: code is compiled for a level, such as -march=x86-64-v3",
      quote(option)));
}

}  // namespace

Target choose_target(std::span<const std::string> options, Target native) {
  Target chosen = native;
  std::vector<std::string_view> extensions;
  for (const std::string_view option : options) {
    if (option.starts_with("-march=") || option.starts_with("-mcpu=")) {
      const std::string_view name = option.substr(option.find('=') + 1);
      chosen = name == "native" ? native : level_named(&Names::processors, name, option);
    } else {
      extensions.push_back(option);
    }
  }
  for (const std::string_view option : extensions) {
    const Target needed = level_named(&Names::extensions, option.substr(2), option);
    if (runs_on(needed, chosen)) continue;
    // The level has more than was asked for, and this machine might not run the rest.
    if (!runs_on(needed, native) || !runs_on(chosen, needed)) {
      throw UsageError(
          fmt::format("the option {} needs -march={}", quote(option), name_of(needed)));
    }
    chosen = needed;
  }
  return chosen;
}

}  // namespace kernkeep::inline v1::command::cc
