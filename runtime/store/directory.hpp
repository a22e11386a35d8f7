#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernkeep/settings.hpp"
#include "os/file.hpp"
#include "store/entry.hpp"
#include "store/names.hpp"
#include "store/outcome.hpp"
#include "store/trust.hpp"

namespace kernkeep::inline v1::store {

/// An entry, or why there is none.
struct Lookup {
  std::optional<Entry> entry;
  Miss miss = Miss::absent;
  /// Empty when the entry is there or simply absent.
  std::string fault;
  bool outage = false;
};

/// One Space of one cache on disk. Constructing it touches nothing. Thread-safe and lock-free.
/// An entry is one immutable file, and there is no index: nothing can be locked or corrupted, and
/// the cost of a hit does not depend on the number of entries.
class Directory {
 public:
  enum class Use : std::uint8_t {
    read_only,  ///< Trusted as given, and never written.
    personal,
    shared,
  };

  Directory(std::string root, const Space& space, Use use);
  /// In the cache directory of `settings`.
  Directory(const Settings& settings, const Space& space)
      : Directory(settings.cache_dir, space, settings.shared ? Use::shared : Use::personal) {}

  const std::string& root() const noexcept { return root_; }
  const std::string& path() const noexcept { return path_; }
  std::string path_of(std::string_view file) const;

  /// The whole, trusted entry in `file`, whose identity has this key. Leaves it as it is.
  Lookup inspect(const std::string& file, const Key& key) const;
  /// The same, but the identity must be this one, and the entry is marked as used.
  Lookup find(const std::string& file, const Key& key, std::string_view identity) const;

  /// Makes an NFS client notice files that have appeared; it would remember their absence for up
  /// to a minute. Failures are left for the next call.
  void refresh() const;
  /// The same, but slower, and sure even where the directory's time stamp has not moved.
  void refresh_by_listing() const;

  /// A new file, and the directories above it; nothing if the name is taken. Throws os::Failure or
  /// Distrust, and then leaves no file.
  std::optional<os::File> create(std::string_view file) const;

  /// Removes a file, or an empty directory in its place; false if there is neither. Throws
  /// os::Failure, also for a directory that holds something.
  bool remove(std::string_view file) const;

  /// Makes `file` an entry, whole or not at all; false if another writer was first.
  /// The temporary file is named after `token`. Throws as `create` does. A copy of a remote's entry
  /// is not synced, which could take longer than its download; after a crash it is fetched again.
  bool publish(const std::string& file, const Key& token, const EntryFrame& entry,
               bool is_copy = false) const;

 private:
  std::optional<Trust> check_trust() const;
  Trust make() const;
  bool needs_use_mark(const os::FileInfo& entry) const;
  Lookup look(const std::string& file, const Key& key, bool mark_used) const;

  static constexpr std::int64_t unchecked = -2;
  static constexpr std::int64_t no_group = -1;

  std::string root_;
  std::string path_;
  Use use_;
  /// The directories are checked once, and each entry every time.
  mutable std::atomic<std::int64_t> admitted_group_{unchecked};
};

/// Makes a directory, open to its group if `shared`, and those above it. Throws os::Failure.
void make_directories(const std::string& path, bool shared);

/// The trust within `settings.cache_dir`, which must exist. Throws os::Failure or Distrust.
Trust check_cache_directory(const Settings& settings);

/// Appends to one of the cache's own records, and makes that if need be. Even an empty `text` marks
/// it as changed. Throws os::Failure or Distrust.
void append_record(const Settings& settings, const std::string& path, std::string_view text);

}  // namespace kernkeep::inline v1::store
