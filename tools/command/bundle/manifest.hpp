#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/recipe.hpp"
#include "resolve/includes.hpp"

namespace kernkeep::inline v1::command {

inline constexpr std::size_t largest_manifest = 16 << 20;

/// The kernels that a manifest lists. docs/precompiling.md specifies it.
struct Manifest {
  struct Kernel {
    Recipe recipe;
    /// Such as "kernels.toml:3".
    std::string place;
  };

  std::vector<Kernel> kernels;
  /// The sources and headers that were read.
  std::vector<std::string> files;
  /// With these, a bundle serves `add_includes` too.
  resolve::IncludeRecords include_records;
};

/// Paths are relative to `directory`. A reducer with no `kind` needs its probe, which comes from
/// `bundles` or the caches, or else is compiled. Throws Error, with `name` and the line.
Manifest parse_manifest(std::string_view bytes, const std::string& name,
                        const std::filesystem::path& directory,
                        const std::vector<std::string>& bundles = {});

}  // namespace kernkeep::inline v1::command
