#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/file.hpp"
#include "store/claim_record.hpp"
#include "store/entry.hpp"
#include "store/names.hpp"

namespace kernkeep::inline v1::store {

/// A file that kernkeep named.
struct StoredFile {
  Space space;
  std::string file;  ///< Its name within the space.
  std::string path;
  std::string name;
  Key key;
  /// For an entry, `modified` is its last use, to within a day, and closer in a cache that is
  /// filling.
  os::FileInfo info;
};

struct StoredClaim : StoredFile {
  /// Nothing if it cannot be read, or is still being written.
  std::optional<ClaimRecord> record;
  /// Its holder is known to be dead, or it has had no heartbeat for an hour.
  bool abandoned = false;
};

struct StoredTemporary : StoredFile {
  /// Of the claim under which it is written.
  Key token;
  /// It belongs to an abandoned claim, or has not been written for an hour.
  bool abandoned = false;
};

/// What a cache directory holds, in order of space and file name.
struct Survey {
  std::vector<Space> spaces;
  std::vector<StoredFile> entries;
  std::vector<StoredClaim> claims;
  std::vector<StoredTemporary> temporaries;
  /// Directories that have the name of an entry or a claim, and so are in its way.
  std::vector<StoredFile> obstacles;
  /// What could not be looked at.
  std::vector<std::string> faults;

  /// The size of all entries, or of those in one space.
  std::uint64_t size(const std::optional<Space>& space = {}) const;
};

/// Changes nothing, and reads no entry. A directory that does not exist is empty.
Survey survey(const std::string& root);

/// For showing, so with no check of trust. Nothing if the entry is gone, damaged or unreadable.
std::optional<Entry> peek(const StoredFile& entry);

}  // namespace kernkeep::inline v1::store
