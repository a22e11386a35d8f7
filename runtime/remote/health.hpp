#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include "kernkeep/settings.hpp"
#include "os/clock.hpp"

namespace kernkeep::inline v1::remote {

/// A remote did not do what it was asked. `what()` names it, and shows no secret.
class Trouble : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    denied,  ///< This request was refused. Others may succeed.
    outage,
    known,  ///< Nothing was sent, because of earlier trouble that has been reported.
  };

  Trouble(Kind its_kind, const std::string& message)
      : std::runtime_error(message), kind(its_kind) {}

  Kind kind;
};

/// Whether one remote is worth asking. Once it is down no caller waits for it again: only a probe
/// in the background brings it back. Thread-safe. It must last as long as the process.
class Health {
 public:
  /// `probe` is true if the remote answers. `identity` tells it from others in a cache directory.
  Health(std::string url, std::string_view identity, std::function<bool()> probe);

  /// An outage that has cost time is noted in this cache directory, and for a minute other
  /// processes start by believing it. A build that runs a compiler for each file then pays once
  /// too.
  void share_through(const Settings& cache);

  /// Throws Trouble if the remote is down.
  void require();
  void note_answer();
  /// Whether any request has been answered since then.
  bool has_answered_since(os::Clock::time_point time) const;
  /// True if that is news.
  bool note_outage(os::Clock::duration cost);

 private:
  std::string note_path() const;
  void write_note();
  void run_probe();

  std::string url_;
  std::string note_name_;
  std::function<bool()> probe_;
  mutable std::mutex mutex_;
  Settings cache_;
  std::optional<os::Clock::time_point> last_answer_;
  /// Only while it is down.
  std::optional<os::Clock::time_point> next_probe_;
  os::Clock::duration pause_{};
  bool owes_note_ = false;
};

}  // namespace kernkeep::inline v1::remote
