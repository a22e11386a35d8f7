#include "command/run/relay.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "command/cli/failure.hpp"
#include "command/wrap/child.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// All but those of job control, which stop us together with the command.
sigset_t relayed_signals() {
  sigset_t signals;
  ::sigfillset(&signals);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) ::sigdelset(&signals, number);
  return signals;
}

/// A terminal sends these to its whole foreground group, so the command has its own.
bool is_from_terminal(const siginfo_t& received) {
  const int number = received.si_signo;
  return received.si_code == SI_KERNEL &&
         (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
}

}  // namespace

int run_and_relay_signals(const wrap::Words& command) {
  const sigset_t relayed = relayed_signals();
  sigset_t inherited;
  ::pthread_sigmask(SIG_BLOCK, &relayed, &inherited);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // If ignored, no status could be had.
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw system_failure("start the command");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    if (::getppid() != parent) std::_Exit(1);
    std::signal(SIGCHLD, on_child);
    ::pthread_sigmask(SIG_SETMASK, &inherited, nullptr);
    wrap::become(command);
  }
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received;
    const int number = ::sigwaitinfo(&relayed, &received);
    if (number > 0 && number != SIGCHLD && !is_from_terminal(received)) ::kill(child, number);
  }
  return status;
}

void end_as_command_did(int status) {
  if (WIFSIGNALED(status)) {
    ::prctl(PR_SET_DUMPABLE, 0);  // Ours would replace the command's.
    sigset_t fatal;
    ::sigemptyset(&fatal);
    ::sigaddset(&fatal, WTERMSIG(status));
    ::pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  }
  wrap::end_like(status);
}

}  // namespace kernkeep::inline v1::command
