#pragma once

#include <vector>

#include "command/bundle/bundle_report.hpp"
#include "command/cache/diagnosis.hpp"

// What `ls`, `stats` and `doctor` say of the remotes.
namespace kernkeep::inline v1::command {

/// The arguments of a subcommand that looks at the cache, at bundles or at the remotes.
struct AnyTier : CacheOrBundles {
  bool remote = false;

  void declare_with_remote(Subcommand& command);
  /// Throws UsageError if it names something else too.
  bool names_remote() const;
};

/// Each prints its report, and then throws Error if a remote could not be listed.
void list_remotes(const AnyTier& arguments);
void total_remotes(const AnyTier& arguments);

/// None if no remote is set.
std::vector<Finding> examine_remotes(const Settings& settings);

}  // namespace kernkeep::inline v1::command
