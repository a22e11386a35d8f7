#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolve/explanation.hpp"
#include "store/bundle.hpp"
#include "store/survey.hpp"

// What a namespace of the Store holds, to explain a miss. No payload is read, since it may be
// large; what cannot be read is left out, and nothing is checked for trust.
namespace kernkeep::inline v1::resolve {

struct StoredEntry : store::NamespacedIdentity {
  /// As its file spells it.
  std::string name;
  /// Its file, or its bundle.
  std::string place;
  /// In a bundle, the start of time.
  os::WallClock::time_point written{};

  /// As in a cache and in the event log.
  Key key() const noexcept { return Key::of(identity); }
};

/// `identity` is that of `entry`, decoded.
StoredEntry bundled_entry(store::NamespacedIdentity identity, const store::Entry& entry,
                          std::string place);

/// Nothing if the file is gone, or its identity is damaged.
std::optional<StoredEntry> read_stored_entry(const store::StoredFile& file);

/// Finds the entry that is most like another. It reads each group of them once. For one thread.
class Neighbours {
 public:
  /// It looks at the `most` newest entries in the directories of `settings`, and as many in each
  /// bundle. The bundles must outlive it.
  Neighbours(const Settings& settings, std::vector<const store::Bundle*> bundles,
             std::size_t most = 16);

  /// Among the entries of this name, or failing that of the whole namespace: the one with the
  /// fewest lines that differ, and of those the longest common start. Those written after `until`
  /// are left out.
  std::optional<Nearest> nearest(
      const store::Space& space, std::string_view name, std::string_view identity,
      os::WallClock::time_point until = os::WallClock::time_point::max());

 private:
  /// An empty name stands for any.
  const std::vector<StoredEntry>& entries_of(const store::Space& space, const std::string& name);

  std::vector<std::string> roots_;
  std::vector<const store::Bundle*> bundles_;
  std::size_t most_;
  std::map<std::string, std::vector<StoredEntry>> known_;
};

}  // namespace kernkeep::inline v1::resolve
