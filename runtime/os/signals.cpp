#include "os/signals.hpp"

#include <cerrno>
#include <ctime>
#include <initializer_list>

namespace kernkeep::inline v1::os {
namespace {

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

BlockedSignals::BlockedSignals() noexcept {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

BlockedSignals::~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

void unblock_faults() noexcept {
  const sigset_t faults = set_of({SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS});
  ::pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

QuietWrite::QuietWrite() noexcept {
  const sigset_t fatal = set_of({SIGPIPE, SIGXFSZ});
  ::pthread_sigmask(SIG_BLOCK, &fatal, &previous_);
  ::sigpending(&pending_);
}

QuietWrite::~QuietWrite() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

void QuietWrite::failed_with(int error) const noexcept {
  if (error != EPIPE && error != EFBIG) return;
  const int signal = error == EPIPE ? SIGPIPE : SIGXFSZ;
  if (sigismember(&pending_, signal) == 1) return;
  const sigset_t raised = set_of({signal});
  const timespec at_once{};
  ::sigtimedwait(&raised, nullptr, &at_once);
}

}  // namespace kernkeep::inline v1::os
