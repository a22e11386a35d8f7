#include "remote/session.hpp"

#include <sys/socket.h>

#include <future>

#include "cachekey/text.hpp"
#include "os/call.hpp"
#include "os/host.hpp"
#include "remote/claims.hpp"
#include "remote/examine.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using namespace std::chrono_literals;
using store::Texts;
using store::Verb;

Answer sign_bundle(const Settings& settings, std::string_view bundle) {
  const Keyring keys = Keyring::read(settings.signing_key, "");
  if (!keys.signer) {
    throw bad_input("KERNKEEP_SIGNING_KEY is not set; `kernkeep keygen NAME` makes a key");
  }
  return {.content = make_seal(*keys.signer, Sealed::bundle, "", bundle)};
}

Answer check_bundle(const Settings& settings, std::string_view bundle, std::string_view signature) {
  const Keyring keys = Keyring::read(settings.signing_key, settings.trusted_keys);
  if (keys.trusted.empty()) {
    throw bad_input("no key is trusted; set KERNKEEP_TRUSTED_KEYS to the signer's .pub file");
  }
  for (const PublicKey& key : keys.trusted) {
    std::optional<Seal> seal;
    os::best_effort([&] { seal.emplace(key, "", signature); });
    if (!seal || seal->kind() != Sealed::bundle) continue;
    seal->check(bundle);
    return {.content = key.text()};
  }
  throw BrokenSeal("no trusted key has signed it");
}

class Session {
 public:
  explicit Session(const Settings& settings) noexcept : settings_(&settings) {}

  std::string answer(std::string_view question) {
    try {
      const auto verb = static_cast<Verb>(question.at(question.size() - 1));
      return store::pack_answers(answer(verb, store::unpack(question)));
    } catch (const std::exception& error) {
      return store::pack_answers(std::vector<Answer>{{Answer::Kind::refusal, error.what()}});
    }
  }

 private:
  std::vector<Answer> answer(Verb verb, const Texts& texts) {
    const auto text = [&](std::size_t i) { return std::string(texts.at(i)); };
    switch (verb) {
      case Verb::begin:
        cache_ = {.cache_dir = text(0), .shared = text(1) == "1"};
        return {};
      case Verb::find:
        return remotes().find_all(texts);
      case Verb::claim:
        return {claims().claim(text(0), {store::ClaimRecord::parse(text(1)).value(), {}, text(2)},
                               text(3))};
      case Verb::publish:
        claims().publish(text(0), text(1), text(2) == "1");
        return {};
      case Verb::release:
        claims().release(text(0));
        return {};
      case Verb::flush:
        return claims().flush();
      case Verb::list:
        return remotes().list();
      case Verb::examine:
        return examine(remotes());
      case Verb::keygen: {
        const SecretKey key = SecretKey::generate();
        return {{.content = key.text()}, {.content = key.public_key().text()}};
      }
      case Verb::sign:
        return {sign_bundle(*settings_, texts.at(0))};
      case Verb::check:
        return {check_bundle(*settings_, texts.at(0), texts.at(1))};
    }
    throw Error(ErrorCode::internal, "kernkeep-remote does not know that question");
  }

  /// If making them fails, the next session tries again.
  Remotes& remotes() {
    static std::mutex mutex;
    static Remotes* shared = nullptr;
    if (remotes_) return *remotes_;
    const std::scoped_lock lock(mutex);
    if (!shared) shared = new Remotes(*settings_);
    remotes_ = shared;
    for (Bucket& bucket : remotes_->buckets()) bucket.health().share_through(cache_);
    return *remotes_;
  }

  Claims& claims() { return claims_ ? *claims_ : claims_.emplace(remotes()); }

  const Settings* settings_;
  Settings cache_;
  Remotes* remotes_ = nullptr;
  std::optional<Claims> claims_;
};

}  // namespace

void serve_session(const os::Descriptor& socket, const Settings& settings) {
  // The socket outlives a host that has forked.
  ucred host{};
  socklen_t size = sizeof host;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &host, &size);
  auto next_check = os::Clock::now();
  const store::Channel channel(socket.get(), [&](os::Clock::duration) {
    if (host.pid <= 0 || os::Clock::now() < next_check) return true;
    next_check = os::Clock::now() + 1s;
    return !os::has_ended(host.pid);
  });

  Session session(settings);
  while (const auto question = channel.receive()) {
    auto answer = std::async(std::launch::async, [&] { return session.answer(*question); });
    while (answer.wait_for(500ms) != std::future_status::ready) {
      if (!channel.send("")) return;
    }
    if (!channel.send(answer.get())) return;
  }
}

}  // namespace kernkeep::inline v1::remote
