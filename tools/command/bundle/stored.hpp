#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "resolve/inventory.hpp"

// What a cache or a bundle holds, read and checked in full.
namespace kernkeep::inline v1::command {

struct Item : resolve::Stored {
  /// In a bundle.
  std::uint64_t size = 0;
  /// Of an entry of the Store, if it was asked for. Only its own compiler could make that again, so
  /// it is copied as it is.
  std::string payload{};
  std::chrono::microseconds build_time{};
  /// Whether it is a kernel that a release up to 0.2 compiled.
  bool is_old = false;

  std::optional<Target> target() const {
    return kernel ? std::optional(kernel->target) : std::nullopt;
  }
};

struct BundleContents {
  struct Damaged {
    Key key;
    std::string message;
  };

  std::string path;
  std::string toolchain;
  std::uint64_t size = 0;
  /// The kernels by name and Target, and then the entries of the Store by namespace and name.
  std::vector<Item> items;
  std::vector<Damaged> damaged;

  /// Throws Error if any entry is damaged.
  void require_sound() const;
};

/// Whether the file is meant to be a bundle, by its name or its first bytes. A pipe is not read.
bool is_bundle_file(const std::string& path);

/// Throws Error if the file or its index cannot be used.
BundleContents read_bundle(const std::string& path, bool with_payloads = false);

/// What it takes to make a bundle or a cache again: its kernels, less reducers' probes, which come
/// with their reductions; and, if asked for, its entries of the Store. Each throws Error if one is
/// damaged.
std::vector<Item> items_in_bundle(const std::string& path, bool with_entries);
/// An entry that a lookup would not trust is left out, with a warning: its code is copied to where
/// it is trusted as given. Kernels need no such check, since they are compiled again.
std::vector<Item> items_in_cache(const std::string& root, bool with_entries);

}  // namespace kernkeep::inline v1::command
