#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "remote/bucket.hpp"
#include "remote/keys.hpp"
#include "remote/seal.hpp"
#include "store/claim_record.hpp"
#include "store/remote_protocol.hpp"

namespace kernkeep::inline v1::remote {

using store::Answer;

/// A holder writes its claim this often. Some stores allow one write a second to an object.
inline constexpr std::chrono::seconds heartbeat{2};
/// A claim that has not changed for this long is taken over, as on NFS.
inline constexpr std::chrono::seconds lease{10};

/// What is under one name in the folder of one signer.
struct Occupant {
  std::optional<std::string> entry{};
  /// Of a claim that has been neither released nor, as far as one look can tell, abandoned.
  std::optional<store::ClaimRecord> holder{};
  /// Why it is not used, if its seal is broken.
  std::string fault{};
  /// For a write that is to take its place.
  Expected version = Expected::nothing();
};

/// What all the remotes have under one name.
struct Sighting {
  Answer answer{};
  /// Of the first living claim in the first remote.
  std::optional<store::ClaimRecord> holder{};
  /// What our own folder holds, if we write and have seen that.
  std::optional<Expected> own{};
};

/// Signed entries and claims in the buckets. A claim is the object that the entry will replace, so
/// one request tells whether to use, wait or build, and nothing ever has to be deleted.
/// Thread-safe. It must last as long as the process.
class Remotes {
 public:
  /// Throws Error if a setting or a key is wrong.
  explicit Remotes(const Settings& settings);

  const Keyring& keys() const noexcept { return keys_; }
  std::deque<Bucket>& buckets() noexcept { return buckets_; }
  bool is_written() const noexcept;

  /// Asks each remote for each trusted signer's entry, in order, until it has one.
  Sighting look(const std::string& name);
  /// The same, but with no request if `look` has just found nothing at all.
  Sighting look_before_claiming(const std::string& name);
  std::vector<Answer> find_all(std::span<const std::string_view> names);
  std::vector<Answer> list();

  // These concern our own folder in the first remote, and throw Trouble. A write gives what the
  // next may expect, or nothing if someone else has come between.
  Occupant inspect_own(const std::string& name);
  std::optional<Expected> write_entry(const std::string& name, std::string_view entry,
                                      const Expected& expected);
  /// With no record it is released.
  std::optional<Expected> write_claim(const std::string& name, const store::ClaimRecord* record,
                                      const Expected& expected);

 private:
  std::optional<Expected> write(const std::string& name, Sealed kind, std::string_view content,
                                const Expected& expected);
  void look_in(Bucket& bucket, const std::string& name, Sighting& sighting);

  Keyring keys_;
  std::deque<Bucket> buckets_;
  std::mutex mutex_;
  std::map<std::string, std::pair<os::Clock::time_point, Sighting>> recent_misses_;
};

/// Adds it to the faults, or if it is no news to the causes.
void note_trouble(Answer& answer, const Trouble& trouble);

}  // namespace kernkeep::inline v1::remote
