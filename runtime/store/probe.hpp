#pragma once

#include <optional>
#include <string>

#include "kernkeep/settings.hpp"
#include "os/file.hpp"

namespace kernkeep::inline v1::store {

struct Check {
  bool passed = false;
  /// Why not. Empty if it passed, or was not tried because an earlier check failed.
  std::string problem;
};

/// How well a directory will serve as a cache.
struct Probe {
  /// Whether it was there before the probe.
  bool existed = false;
  /// Its owner and permissions; nothing if it could not be made.
  std::optional<os::FileInfo> info;
  /// Where `local`, entries from `mapping_threshold` up are mapped. All others are read.
  std::optional<os::FileSystem> file_system;

  Check reachable;  ///< It exists or could be made.
  Check trusted;
  Check writable;            ///< A file can be written, synced and read back.
  Check exclusive_creation;  ///< Without it, processes may each build the same entry.
  Check hard_links;          ///< Without them, entries are published by renaming.
  /// Shared mode only: the group can enter the directory and write to it.
  Check open_to_group;
};

/// Tries what the store does in `settings.cache_dir`, which it makes if need be. Leaves no file.
Probe probe(const Settings& settings);

}  // namespace kernkeep::inline v1::store
