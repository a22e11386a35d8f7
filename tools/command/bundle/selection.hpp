#pragma once

#include <set>
#include <string>
#include <vector>

#include "cachekey/identity.hpp"
#include "cachekey/key.hpp"
#include "command/bundle/stored.hpp"
#include "command/cli/command_line.hpp"
#include "kernkeep/settings.hpp"

// Which kernels are meant, for the subcommands that take manifests.
namespace kernkeep::inline v1::command {

struct WantedKernel : Identity {
  Key key;
  /// Where it is listed, such as "kernels.toml:3".
  std::string place;

  /// Such as "kernels.toml:3: mean-float32-along for x86-64-v3".
  std::string label() const;
};

struct Selection {
  /// Each kernel once, in the order of listing.
  std::vector<WantedKernel> kernels;
  /// Each entry of the Store once. They have no Target.
  std::vector<Item> entries;
  /// Every file that they were read from.
  std::set<std::string> files;
};

/// Declares `--target`.
void declare_targets(Subcommand& command, std::vector<std::string>& texts);
/// None if none was given. Throws UsageError.
std::set<Target> parse_targets(const std::vector<std::string>& texts);

/// The kernels of `inputs`, which are manifests and bundles, and of the directories `caches`, for
/// each of `targets`. With no targets, a stored kernel keeps its own and a manifest's has `usual`.
/// `bundles` are searched too for the probe of a reducer whose kind a manifest leaves out.
/// Throws Error, also for an input that holds nothing.
Selection select_kernels(const std::vector<std::string>& inputs,
                         const std::vector<std::string>& caches, const std::set<Target>& targets,
                         Target usual, const std::vector<std::string>& bundles = {});

inline Target target_of(const Settings& settings) {
  return settings.target.value_or(host_target());
}

}  // namespace kernkeep::inline v1::command
