#include "remote/remotes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "cachekey/text.hpp"
#include "os/call.hpp"
#include "store/names.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_parallel_requests = 64;
/// A tool that looks and then claims, as the compiler wrapper does, need not ask twice.
constexpr auto miss_lifetime = 1s;
constexpr std::size_t most_recent_misses = 1024;
/// Every claim is padded to this, so that a list shows which few objects may be claims.
constexpr std::size_t claim_size = store::longest_claim;

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  const auto take_turns = [&] {
    for (std::size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min(count, most_parallel_requests); ++i) {
    os::best_effort([&] { others.push_back(std::async(std::launch::async, take_turns)); });
  }
  take_turns();
  for (std::future<void>& other : others) other.get();
}

std::string place_of(const Bucket& bucket, const PublicKey& signer) {
  return fmt::format("{}/{}", bucket.address().url, signer.id());
}

Occupant inspect(Bucket& bucket, const PublicKey& signer, const std::string& name) {
  auto reply = bucket.get(fmt::format("{}/{}", signer.id(), name), [&](std::string_view start) {
    std::uint64_t most = 0;
    os::best_effort([&] { most = seal_size + Seal(signer, name, start).content_size(); });
    return most;
  });
  if (!reply) return {};
  Occupant occupant{.version = Expected::version(reply->etag)};
  try {
    const Seal seal(signer, name, reply->body);
    seal.check(reply->body.erase(0, seal_size));
    if (seal.kind() == Sealed::entry) {
      occupant.entry = std::move(reply->body);
    } else if (reply->age <= lease + 1s) {  // The server's dates are in whole seconds.
      occupant.holder = store::ClaimRecord::parse(reply->body);
    }
  } catch (const BrokenSeal& broken) {
    occupant.fault =
        fmt::format("{}/{} is not used: {}", place_of(bucket, signer), name, broken.what());
  }
  return occupant;
}

bool is_entry_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return false;
  const auto file = store::parse_file_name(name.substr(slash + 1));
  return file && file->kind == store::FileKind::entry &&
         store::Space::from_directory(name.substr(0, slash));
}

void add_listed(Bucket& bucket, const PublicKey& signer, std::vector<Answer>& answers) {
  std::vector<Bucket::Listed> objects = bucket.list(signer.id() + '/');
  std::erase_if(objects, [](const Bucket::Listed& each) { return !is_entry_name(each.name); });
  std::vector<Answer> found(objects.size());
  for_each_in_parallel(objects.size(), [&](std::size_t i) {
    const Bucket::Listed& object = objects[i];
    found[i] = {.kind = Answer::Kind::entry,
                .name = object.name,
                .place = place_of(bucket, signer),
                .size = object.size,
                .written = static_cast<std::uint64_t>(os::WallClock::to_time_t(object.written))};
    if (object.size != seal_size + claim_size) return;
    const Occupant occupant = inspect(bucket, signer, object.name);
    if (occupant.entry) return;
    found[i].kind = occupant.holder ? Answer::Kind::claim : Answer::Kind::nothing;
    if (occupant.holder) found[i].content = occupant.holder->text();
  });
  std::ranges::copy_if(found, std::back_inserter(answers),
                       [](const Answer& each) { return each.kind != Answer::Kind::nothing; });
}

}  // namespace

void note_trouble(Answer& answer, const Trouble& trouble) {
  const bool is_known = trouble.kind == Trouble::Kind::known;
  (is_known ? answer.causes : answer.faults).emplace_back(trouble.what());
}

Remotes::Remotes(const Settings& settings)
    : keys_(Keyring::read(settings.signing_key, settings.trusted_keys)) {
  if (keys_.trusted.empty()) throw bad_input("KERNKEEP_TRUSTED_KEYS holds no key");
  constexpr std::uint64_t day = 24ULL * 3600;
  const std::uint64_t seconds = settings.remote_timeout_seconds;
  static Http& http = *new Http(std::chrono::seconds(seconds == 0 ? day : std::min(seconds, day)));
  for (store::RemoteAddress& address : store::remote_addresses(settings)) {
    buckets_.emplace_back(std::move(address), http);
  }
}

bool Remotes::is_written() const noexcept {
  return keys_.signer && !buckets_.empty() && !buckets_.front().address().is_mirror();
}

void Remotes::look_in(Bucket& bucket, const std::string& name, Sighting& sighting) {
  Answer& answer = sighting.answer;
  // A mirror's copy of a claim says nothing about its holder.
  const bool has_claims = &bucket == &buckets_.front() && !bucket.address().is_mirror();
  for (const PublicKey& signer : keys_.trusted) {
    Occupant occupant;
    try {
      occupant = inspect(bucket, signer, name);
    } catch (const Trouble& trouble) {
      note_trouble(answer, trouble);
      if (trouble.kind != Trouble::Kind::denied) return;
    }
    if (occupant.entry) {
      answer.kind = Answer::Kind::entry;
      answer.content = std::move(*occupant.entry);
      answer.place = place_of(bucket, signer);
      return;
    }
    if (!occupant.fault.empty()) answer.faults.push_back(occupant.fault);
    if (!has_claims) continue;
    if (!sighting.holder) sighting.holder = occupant.holder;
    if (keys_.signer && signer == keys_.signer->public_key()) sighting.own = occupant.version;
  }
  answer.causes.push_back(bucket.address().url + " has no such entry of a trusted key");
}

Sighting Remotes::look(const std::string& name) {
  Sighting sighting{{.name = name}};
  for (Bucket& bucket : buckets_) {
    if (sighting.answer.kind == Answer::Kind::nothing) look_in(bucket, name, sighting);
  }
  return sighting;
}

Sighting Remotes::look_before_claiming(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto miss = recent_misses_.extract(name);
  lock.unlock();
  return miss && os::Clock::now() - miss.mapped().first < miss_lifetime ? miss.mapped().second
                                                                        : look(name);
}

std::vector<Answer> Remotes::find_all(std::span<const std::string_view> names) {
  std::vector<Answer> answers(names.size());
  for_each_in_parallel(names.size(), [&](std::size_t i) {
    const std::string name(names[i]);
    Sighting sighting = look(name);
    const std::scoped_lock lock(mutex_);
    recent_misses_.erase(name);
    if (sighting.answer.kind == Answer::Kind::nothing && !sighting.holder) {
      if (recent_misses_.size() == most_recent_misses) recent_misses_.clear();
      auto& [time, remembered] = recent_misses_[name] = {os::Clock::now(), sighting};
      remembered.answer.faults.clear();  // They are reported now.
    }
    answers[i] = std::move(sighting.answer);
  });
  return answers;
}

std::vector<Answer> Remotes::list() {
  std::vector<Answer> answers;
  for (Bucket& bucket : buckets_) {
    if (bucket.address().is_mirror()) {
      answers.push_back(
          {.causes = {bucket.address().url + " is a mirror, which cannot be listed"}});
      continue;
    }
    try {
      for (const PublicKey& signer : keys_.trusted) add_listed(bucket, signer, answers);
    } catch (const Trouble& trouble) {
      answers.push_back({.faults = {trouble.what()}});
    }
  }
  return answers;
}

Occupant Remotes::inspect_own(const std::string& name) {
  try {
    return inspect(buckets_.front(), keys_.signer->public_key(), name);
  } catch (const Trouble& trouble) {
    if (trouble.kind != Trouble::Kind::denied) throw;
    return {};  // How a missing object looks to whoever may not list.
  }
}

std::optional<Expected> Remotes::write(const std::string& name, Sealed kind,
                                       std::string_view content, const Expected& expected) {
  return buckets_.front().put(fmt::format("{}/{}", keys_.signer->public_key().id(), name),
                              make_seal(*keys_.signer, kind, name, content).append(content),
                              expected, kind == Sealed::entry);
}

std::optional<Expected> Remotes::write_entry(const std::string& name, std::string_view entry,
                                             const Expected& expected) {
  return write(name, Sealed::entry, entry, expected);
}

std::optional<Expected> Remotes::write_claim(const std::string& name,
                                             const store::ClaimRecord* record,
                                             const Expected& expected) {
  std::string text = record ? record->text() : "";
  text.resize(claim_size, '\n');
  return write(name, Sealed::claim, text, expected);
}

}  // namespace kernkeep::inline v1::remote
