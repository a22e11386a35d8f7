#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "remote/upload.hpp"

namespace kernkeep::inline v1::remote {

/// The claims and uploads of one session, and what it has seen of others' claims. Destroying it
/// releases the claims and waits for the uploads. For one thread at a time.
class Claims {
 public:
  explicit Claims(Remotes& remotes) noexcept : remotes_(&remotes) {}
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  // As the Verbs of these names. `thread` is the host's, and `ours` has no version yet.
  Answer claim(const std::string& name, RemoteClaim ours, const std::string& thread);
  void publish(const std::string& name, std::string entry, bool replaces);
  void release(const std::string& name);
  std::vector<Answer> flush();

 private:
  /// The holders of one claim, as seen over time on this host's clock.
  struct Watch {
    /// False once the holder has been silent for a lease.
    bool is_alive(const store::ClaimRecord& holder);

    Key token;
    std::uint64_t beat = 0;
    os::Clock::time_point last_change;
    int holders = 0;
  };
  struct Held {
    std::unique_ptr<Upload> upload;
    std::string thread;
  };

  bool may_wait(const Watch& watch, const RemoteClaim& ours, const std::string& thread) const;
  /// Null if we do not hold that claim.
  std::unique_ptr<Upload> take(const std::string& name);
  void finish_later(std::unique_ptr<Upload> upload);
  void finish_oldest();

  Remotes* remotes_;
  std::map<std::string, Watch> watches_;
  std::map<std::string, Held> held_;
  std::deque<std::unique_ptr<Upload>> under_way_;
  std::vector<Answer> finished_;
};

}  // namespace kernkeep::inline v1::remote
