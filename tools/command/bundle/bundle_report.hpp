#pragma once

#include <string>
#include <vector>

#include "command/bundle/stored.hpp"
#include "command/cache/cache_report.hpp"

// What `ls`, `stats` and `verify` say of a bundle.
namespace kernkeep::inline v1::command {

/// The arguments of a subcommand that looks at the cache, or at bundles if any are named.
struct CacheOrBundles : CacheArguments {
  std::vector<std::string> bundles;

  void declare_with_bundles(Subcommand& command);
};

/// Each prints its report, and then throws Error if an entry is damaged.
void list_bundles(const CacheOrBundles& arguments);
void total_bundles(const CacheOrBundles& arguments);
void verify_bundles(const CacheOrBundles& arguments);

}  // namespace kernkeep::inline v1::command
