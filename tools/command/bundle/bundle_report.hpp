#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "command/cache/cache_report.hpp"
#include "resolve/inventory.hpp"
#include "resolve/stored_entries.hpp"

// What is in a bundle, and what `ls`, `stats` and `verify` say of it.
namespace kernkeep::inline v1::command {

struct BundleContents {
  struct Kernel : resolve::StoredKernel {
    std::uint64_t size = 0;
  };
  /// Of the Store.
  struct Entry : resolve::StoredEntry {
    std::uint64_t size = 0;
  };
  struct Damaged {
    Key key;
    std::string message;
  };

  std::string path;
  std::string toolchain;
  std::uint64_t size = 0;
  /// By name, then Target.
  std::vector<Kernel> kernels;
  /// By namespace, then identity.
  std::vector<Entry> entries;
  std::vector<Damaged> damaged;

  std::size_t sound() const noexcept { return kernels.size() + entries.size(); }
  /// Throws Error if any entry is damaged.
  void require_sound() const;
};

/// Whether the file is meant to be a bundle, by its name or its first bytes. A pipe is not read.
bool is_bundle_file(const std::string& path);

/// Reads and checks every entry. Throws Error if the file or its index cannot be used.
BundleContents read_bundle(const std::string& path);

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
