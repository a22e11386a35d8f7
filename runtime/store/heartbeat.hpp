#pragma once

#include <string>
#include <vector>

#include "os/clock.hpp"
#include "store/claim_record.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {

/// Rewrites a claim's file once in each period, for as long as it lives. One thread does that for
/// all the heartbeats of a process, and ends with the last of them. Thread-safe. The child of a
/// fork must neither use nor destroy one that it has inherited.
class Heartbeat {
 public:
  /// Throws if no thread can be started.
  Heartbeat(std::string path, ClaimRecord record, Timing::Period period);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  /// Waits for a beat that is under way.
  ~Heartbeat();

  /// For the record from the next beat on.
  void set_awaited(const std::vector<Key>& tokens);

 private:
  class Schedule;

  Schedule* schedule_;
  std::string path_;
  Timing::Period period_;
  // The schedule's mutex guards these.
  ClaimRecord record_;
  os::Clock::time_point due_;
};

/// Whether the claim file's text is a record with this token.
bool names_token(std::string_view text, const Key& token);

}  // namespace kernkeep::inline v1::store
