#include "store/remote.hpp"

#include <sys/socket.h>

#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/fork.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// A helper at work speaks twice a second, whatever the network does.
constexpr std::chrono::seconds longest_silence{20};

}  // namespace

Remote::Remote(const Settings& settings)
    : settings_(&settings), addresses_(remote_addresses(settings)) {
  if (!settings.signing_key.empty() || !settings.trusted_keys.empty()) {
    directory_ = os::absolute_path(".");
  }
}

bool Remote::is_written() const noexcept {
  return is_set() && !addresses_.front().is_mirror() && !trim(settings_->signing_key).empty();
}

RemoteSession::~RemoteSession() {
  is_ending_ = true;
  if (has_uploads_ && generation_ == os::fork_generation()) {
    os::best_effort([&] { exchange(Verb::flush, {}); });
  }
  hang_up();
}

void RemoteSession::hang_up() noexcept {
  // Unlike closing, this reaches the helper even if a fork holds a copy of our end.
  if (connection_.socket && generation_ == os::fork_generation()) {
    ::shutdown(connection_.socket.get(), SHUT_RDWR);
  }
  connection_ = {};
  has_uploads_ = false;
}

std::vector<Answer> RemoteSession::ask(Verb verb, const Texts& texts) {
  if (generation_ != os::fork_generation()) hang_up();
  if (!connection_.socket) {
    const Settings& settings = remote_->settings();
    connection_ = connect_to_helper(settings, remote_->directory());
    generation_ = os::fork_generation();
    exchange(Verb::begin, {settings.cache_dir, settings.shared ? "1" : ""});
  }
  std::vector<Answer> answers = exchange(verb, texts);
  if (!answers.empty() && answers.front().kind == Answer::Kind::refusal) {
    throw Error(ErrorCode::invalid_argument, answers.front().content);
  }
  if (verb == Verb::publish || verb == Verb::release) has_uploads_ = true;
  if (verb == Verb::flush) has_uploads_ = false;
  return answers;
}

std::vector<Answer> RemoteSession::exchange(Verb verb, const Texts& texts) {
  const auto& interrupted = remote_->settings().interrupted;
  bool was_interrupted = false;
  const Channel channel(connection_.socket.get(), [&](os::Clock::duration silence) {
    was_interrupted = !is_ending_ && interrupted && interrupted();
    return !was_interrupted && silence < longest_silence;
  });
  if (channel.send(pack(texts) + static_cast<char>(verb))) {
    while (const auto message = channel.receive()) {
      if (!message->empty()) return unpack_answers(*message);
    }
  }
  if (!was_interrupted) *connection_.is_lost = true;
  hang_up();
  if (was_interrupted)
    throw Error(ErrorCode::interrupted, "interrupted while waiting for a remote");
  throw io_error("kernkeep-remote has stopped answering");
}

}  // namespace kernkeep::inline v1::store
