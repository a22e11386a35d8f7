#pragma once

#include <pthread.h>

#include <csignal>

namespace kernkeep::inline v1::os {

/// Blocks every signal on this thread while it lives. A thread started meanwhile inherits that, so
/// it never takes a signal that was meant for the host.
class BlockedSignals {
 public:
  BlockedSignals() noexcept;
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t previous_{};
};

/// Lets this thread take the signals that its own instructions raise. While one is blocked it kills
/// the process, though the host may have a handler that reports the fault or maps the page.
void unblock_faults() noexcept;

/// Keeps a write on this thread from killing the host with SIGPIPE or SIGXFSZ (`ulimit -f`).
class QuietWrite {
 public:
  QuietWrite() noexcept;
  QuietWrite(const QuietWrite&) = delete;
  QuietWrite& operator=(const QuietWrite&) = delete;
  ~QuietWrite();

  /// Takes back the signal that came with `error`, unless the host had one pending already.
  void failed_with(int error) const noexcept;

 private:
  sigset_t previous_{};
  sigset_t pending_{};
};

}  // namespace kernkeep::inline v1::os
