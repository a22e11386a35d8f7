#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/remote.hpp"
#include "store/survey.hpp"

namespace kernkeep::inline v1::command {

/// The `path` of each object is its address, and `info` has its size and when it was written.
struct RemoteSurvey {
  /// In the order of search.
  std::vector<store::StoredFile> entries;
  std::vector<store::StoredClaim> claims;
  /// About mirrors, which have no list.
  std::vector<std::string> remarks;
};

/// The remotes as the command uses them: it asks each afresh, whatever other processes have found.
class Remotes {
 public:
  /// Throws Error for bad settings, as does every other function.
  explicit Remotes(Settings settings);

  bool is_set() const noexcept { return remote_.is_set(); }
  /// Throws Error unless `is_set`.
  void require() const;
  const store::Remote& remote() const noexcept { return remote_; }
  store::RemoteSession& session() noexcept { return session_; }

  /// What is in the folders of the trusted keys. No signature is checked.
  RemoteSurvey list(std::vector<std::string>& faults);
  /// The address of that entry, if a lookup would find it.
  std::optional<std::string> place_of(const store::Space& space, const std::string& file,
                                      std::vector<std::string>& faults);

 private:
  Settings settings_;
  store::Remote remote_{settings_};
  store::RemoteSession session_{remote_};
};

}  // namespace kernkeep::inline v1::command
