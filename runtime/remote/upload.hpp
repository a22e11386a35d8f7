#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "remote/remotes.hpp"

namespace kernkeep::inline v1::remote {

/// A claim that we have written.
struct RemoteClaim {
  store::ClaimRecord record;
  Expected version;
  /// The host's claim in its cache directory, if it has one. Ours beats only while that one does,
  /// and repeats what it waits for, so a stopped host is taken over and a cycle is found as on NFS.
  std::string local_path;
};

/// One entry on its way to the first remote, on a thread of its own: the heartbeat of any claim
/// while the host builds, and then the entry or the release.
class Upload {
 public:
  Upload(Remotes& remotes, std::string name, std::optional<RemoteClaim> claim);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  /// Releases the claim if no entry has come, and waits for the thread.
  ~Upload();

  /// Unless it `replaces`, a sound entry that is there already stays.
  void publish(std::string entry, bool replaces);
  void release();
  /// Once, after either of those.
  Answer wait() { return result_.get(); }

 private:
  Answer run();
  /// Writes our claim again, or with no record releases it. Forgets one that has been taken over.
  void rewrite_claim(const store::ClaimRecord* record);
  void beat();
  Answer::Kind write_entry();

  Remotes* remotes_;
  std::string name_;
  std::optional<RemoteClaim> claim_;
  std::uint64_t local_beat_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_built_ = false;
  std::optional<std::string> entry_;
  bool replaces_ = false;
  std::future<Answer> result_;
};

}  // namespace kernkeep::inline v1::remote
