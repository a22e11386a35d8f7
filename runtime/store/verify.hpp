#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernkeep/settings.hpp"
#include "store/outcome.hpp"
#include "store/survey.hpp"

namespace kernkeep::inline v1::store {

/// An entry that a lookup would not use, or a directory in the place of an entry or claim.
struct Finding {
  StoredFile entry;
  Miss miss{};  ///< `damaged`, `untrusted` or `unreadable`.
  std::string message;
  bool removed = false;
  /// Whether nothing is wrong with it but that this user does not trust it.
  bool sound = false;
};

struct Verification {
  std::uint64_t sound = 0;
  /// Entries in another release's format, which are left alone.
  std::uint64_t skipped = 0;
  std::vector<Finding> findings;
  /// Abandoned temporaries and claims. They do no harm, and a repair removes them.
  std::vector<StoredFile> leftovers;
  /// What could not be looked at or removed.
  std::vector<std::string> faults;
};

/// Reads every entry of `settings.cache_dir` as a lookup would, without marking it as used. A
/// repair removes those that are damaged or untrusted when seen again under their claim, and never
/// one that only could not be read, or one in a directory that is not trusted itself.
Verification verify(const Settings& settings, bool repair);

/// The same for a directory of `Settings::path`, which is trusted as given and never written.
Verification verify_read_only(const std::string& root);

}  // namespace kernkeep::inline v1::store
