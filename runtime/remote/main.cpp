// kernkeep-remote: talks to remotes, and holds the keys, for the process that started it. Its
// standard input is a socket, over which it gets a greeting and then a socket for each session.

#include <curl/curl.h>
#include <sodium.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <list>
#include <tuple>

#include "cachekey/text.hpp"
#include "os/call.hpp"
#include "remote/session.hpp"
#include "store/remote_protocol.hpp"

namespace kernkeep::inline v1::remote {
namespace {

int refuse(const char* message) {
  std::fputs(message, stderr);
  return 2;
}

/// Goes on in a process that is not the host's child, and that holds nothing of the host's but the
/// socket: whoever reads the host's output, or waits for its children, must not wait for us.
bool leave_host() {
#ifdef SYS_close_range
  const bool closed = ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0;
#else
  const bool closed = false;
#endif
  const long limit = closed ? 0 : std::min(::sysconf(_SC_OPEN_MAX), 65536L);
  for (int number = STDERR_FILENO + 1; number < limit; ++number) ::close(number);
  const pid_t child = ::fork();
  if (child > 0) ::_exit(0);
  if (child < 0) return false;
  const os::Descriptor null(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  ::dup2(null.get(), STDOUT_FILENO);
  ::dup2(null.get(), STDERR_FILENO);
  return true;
}

int serve() {
  std::signal(SIGPIPE, SIG_IGN);
  const std::string greeting =
      store::Channel(STDIN_FILENO, [](auto) { return true; }).receive().value_or("");
  const std::vector<std::string_view> texts = store::unpack(greeting);
  if (texts.size() != 6 || texts[0] != store::remote_protocol) {
    return refuse("it belongs to another release of kernkeep\n");
  }
  const Settings settings{.remote = std::string(texts[1]),
                          .signing_key = std::string(texts[2]),
                          .trusted_keys = std::string(texts[3]),
                          .remote_timeout_seconds = number_in<std::uint64_t>(texts[4]).value()};
  std::ignore = ::chdir(std::string(texts[5]).c_str());
  if (!leave_host()) return refuse("it cannot fork\n");
  ::prctl(PR_SET_DUMPABLE, 0);  // A core file would hold the secrets.
  if (::sodium_init() < 0 || ::curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return 1;

  std::list<std::future<void>> sessions;
  while (auto socket = store::receive_descriptor(STDIN_FILENO)) {
    sessions.remove_if([](const std::future<void>& session) {
      return session.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    os::best_effort([&] {
      sessions.push_back(std::async(
          std::launch::async, [&](os::Descriptor own) { serve_session(own, settings); },
          std::move(*socket)));
    });
  }
  return 0;
}

}  // namespace
}  // namespace kernkeep::inline v1::remote

int main(int argc, char** argv) {
  using namespace kernkeep::remote;
  if (argc != 2 || std::string_view(argv[1]) != "--serve") {
    return refuse("kernkeep-remote is a program that the kernkeep library starts for itself.\n");
  }
  // libcurl's thread, and any probe, are still running.
  int status = 1;
  kernkeep::os::best_effort([&] { status = serve(); });
  ::_exit(status);
}
