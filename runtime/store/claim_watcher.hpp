#pragma once

#include <memory>
#include <optional>
#include <string>

#include "os/clock.hpp"
#include "store/claim.hpp"

namespace kernkeep::inline v1::store {

/// One thread's attempts to get the claim on one entry, and what it has seen of the holders. No
/// call waits. It measures time on this host's clock alone, since other hosts' may differ.
class ClaimWatcher {
 public:
  /// The directory and the timing must outlive it.
  ClaimWatcher(const Directory& directory, std::string entry, const Timing& timing);

  /// The claim, if it is free, or its holder is dead or has been silent for a lease. Otherwise
  /// null. Throws os::Failure or Distrust where claims do not work.
  std::unique_ptr<Claim> try_acquire();

  bool is_past_deadline() const { return waited() >= timing_->deadline; }
  /// Whether holder after holder has left no entry.
  bool is_futile() const noexcept;
  /// As last read; nothing if it was not whole.
  const std::optional<ClaimRecord>& record() const noexcept { return record_; }
  /// How long ago the claim was first found held; zero if it never was.
  os::Clock::duration waited() const;
  /// For people: who holds it.
  std::string holder() const;

 private:
  std::optional<std::string> read() const;
  void note_text(const std::string& text, os::Clock::time_point now);
  std::unique_ptr<Claim> take_over();

  const Directory* directory_;
  std::string entry_;
  const Timing* timing_;

  std::optional<os::Clock::time_point> first_seen_;
  os::Clock::time_point last_read_;
  os::Clock::time_point last_change_;
  std::string text_;
  std::optional<ClaimRecord> record_;
  std::optional<Key> last_token_;
  int holders_ = 0;
  /// Watches the second claim, whose holder alone may remove the abandoned one.
  std::unique_ptr<ClaimWatcher> removal_right_;
};

}  // namespace kernkeep::inline v1::store
