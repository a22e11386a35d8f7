#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"
#include "store/bundle_format.hpp"
#include "store/outcome.hpp"

namespace kernkeep::inline v1::store {

/// Whether a place in `Settings::path` is a bundle and not a cache directory. A directory may be
/// yet to come, but a missing name that ends in ".kkb" is a bundle, and so a fault.
bool names_bundle(const std::string& path) noexcept;

/// A bundle whose index has been read. It refers to a file or to bytes that must outlive it.
class OpenBundle {
 public:
  /// Both throw Damage, and the first os::Failure too.
  OpenBundle(const os::File& file, std::uint64_t size);
  explicit OpenBundle(std::string_view bytes);

  const BundleIndex& index() const noexcept { return index_; }
  /// Throws Damage or os::Failure.
  Entry read(const BundleIndex::Row& row) const;
  /// The same, but the payload is neither read nor checked.
  std::string read_identity(const BundleIndex::Row& row) const;

 private:
  const os::File* file_ = nullptr;
  std::string_view bytes_;
  BundleIndex index_;
};

/// A bundle in a file or in memory. Each use opens it afresh, so it holds no descriptor, mapping or
/// index that another machine could make stale, or that a host could close. Thread-safe and
/// lock-free.
class Bundle {
 public:
  struct Search {
    std::optional<Entry> entry;
    /// Which of the identities it belongs to.
    std::size_t position = 0;
    Miss miss = Miss::absent;
    std::vector<std::string> faults;
  };

  /// Touches nothing.
  explicit Bundle(std::string path) noexcept : name_(std::move(path)) {}
  /// `bytes` must outlive it. `name` is for messages.
  Bundle(std::string name, std::string_view bytes) noexcept
      : name_(std::move(name)), bytes_(bytes) {}

  const std::string& name() const noexcept { return name_; }
  bool is_file() const noexcept { return !bytes_; }

  /// The first of `identities` that is there and sound.
  Search find(std::span<const std::string> identities) const;

  /// Passes the bundle to `use`, and again, a few times, if that meets damage in a file. Throws an
  /// Error that names the bundle if it is missing, damaged or unreadable.
  void open(const std::function<void(const OpenBundle&)>& use) const;

 private:
  void open_or_fail(const std::function<void(const OpenBundle&)>& use) const;

  std::string name_;
  std::optional<std::string_view> bytes_;
  mutable std::atomic<std::uint64_t> last_checksum_{0};
};

}  // namespace kernkeep::inline v1::store
