#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "store/claim_record.hpp"
#include "store/directory.hpp"
#include "store/heartbeat.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {

/// Our claim to build one entry. Its heartbeat goes on until it is destroyed, and then
/// its file goes, unless it has been taken over. In the child of a fork it does neither.
/// It is a file made with O_EXCL, since under `nolock` flock succeeds on every NFS client at once.
class Claim {
 public:
  /// Null if someone holds the claim on `entry`. Throws os::Failure or Distrust.
  static std::unique_ptr<Claim> try_acquire(const Directory& directory, const std::string& entry,
                                            const Timing& timing);

  /// Takes charge of a claim file that holds `record`.
  Claim(std::string path, const ClaimRecord& record, Timing::Period heartbeat);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  const std::string& path() const noexcept { return path_; }
  const Key& token() const noexcept { return token_; }
  /// Tells those who wait for this claim which claims its holder is waiting for.
  void announce_wait(const std::vector<Key>& tokens) const;
  /// False in a process that has only inherited it.
  bool is_ours() const noexcept;

 private:
  std::string path_;
  Key token_;
  std::uint64_t generation_;
  std::unique_ptr<Heartbeat> heartbeat_;
};

}  // namespace kernkeep::inline v1::store
