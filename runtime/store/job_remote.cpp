// The steps of a Job that concern the remotes. They come after the cache directory, and under its
// claim, so that one process of a directory asks for an entry and the others find it there.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cachekey/text.hpp"
#include "os/host.hpp"
#include "store/job.hpp"
#include "store/thread_claims.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// Each look costs a request, so a waiter makes them further apart than in a directory.
constexpr std::chrono::milliseconds shortest_remote_pause{50};
constexpr std::chrono::milliseconds longest_remote_pause{1000};

}  // namespace

std::string Cache::Job::remote_name() const {
  return fmt::format("{}/{}", cache_->space_.directory(), file_);
}

void Cache::Job::record_remote_fault(const std::string& fault) {
  record_fault(cache_->settings().remote, fault, "the remote again (see `kernkeep doctor`)");
}

std::vector<Answer> Cache::Job::ask_remote(Verb verb, const Texts& texts) {
  try {
    return remote_->ask(verb, texts);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::interrupted) throw;
    record_remote_fault("no remote is used: " + error.summary());
    return {};
  }
}

bool Cache::Job::take_answer(Answer answer) {
  for (const std::string& fault : answer.faults) record_remote_fault(fault);
  add_new(outcome_.causes, answer.causes);
  if (answer.kind != Answer::Kind::entry || answer.content.empty()) return false;
  replaces_remote_ = true;
  try {
    Entry entry(std::move(answer.content));
    if (entry.identity() != request_.identity) throw Damage("it has another identity");
    if (!accept(Tier::remote, std::move(entry))) return false;
  } catch (const Damage& damage) {
    record_remote_fault(
        fmt::format("{}/{} is not used: {}", answer.place, answer.name, damage.what()));
    return false;
  }
  if (uses_directory() && outcome_.miss != Miss::untrusted) {
    recording_faults([&] {
      if (auto first = write_entry(outcome_.payload)) outcome_.payload = std::move(*first);
    });
  }
  claim_.reset();
  return true;
}

void Cache::Job::find_in_remotes(std::span<Job* const> jobs) {
  if (jobs.empty() || !jobs.front()->remote_) return;
  std::vector<std::string> names;
  for (const Job* job : jobs) names.push_back(job->remote_name());
  std::vector<Answer> answers =
      jobs.front()->ask_remote(Verb::find, Texts(names.begin(), names.end()));
  for (std::size_t i = 0; i < std::min(answers.size(), jobs.size()); ++i) {
    if (jobs[i]->take_answer(std::move(answers[i]))) jobs[i]->maintain_cache();
  }
}

bool Cache::Job::try_remote_claim() {
  if (!remote_ || outcome_.kind != Outcome::Kind::missed) return true;
  const auto now = os::Clock::now();
  if (remote_wait_ && now < remote_wait_->next_look) return false;

  // One token for both claims, so that a cycle is found whichever of them it runs through.
  const std::string record =
      ClaimRecord::of_this_process(claim_ ? claim_->token() : new_token()).text();
  std::vector<Answer> answers = ask_remote(
      Verb::claim, {remote_name(), record, claim_ ? std::string_view(claim_->path()) : "",
                    std::to_string(os::thread_id())});
  Answer answer = answers.empty() ? Answer{} : std::move(answers.front());
  const auto other =
      answer.kind == Answer::Kind::claim ? ClaimRecord::parse(answer.content) : std::nullopt;
  const std::string place = answer.place;
  if (!take_answer(std::move(answer)) && other && waits_for_remote(*other, place)) return false;
  if (std::exchange(remote_wait_, std::nullopt)) {
    thread_claims::announce_wait({});
    if (claim_) claim_->announce_wait({});
  }
  return true;
}

bool Cache::Job::waits_for_remote(const ClaimRecord& other, const std::string& place) {
  std::vector<Key> awaited{other.token};
  std::ranges::copy(other.awaited, std::back_inserter(awaited));
  if (!request_.waits) return false;
  if (outcome_.miss == Miss::cycle || thread_claims::has_any(awaited)) {
    outcome_.miss = Miss::cycle;
    return false;
  }
  const auto now = os::Clock::now();
  const auto start = now - waited();
  const auto pause = std::clamp<os::Clock::duration>((now - start) / 4, shortest_remote_pause,
                                                     longest_remote_pause);
  remote_wait_ = {other, place, start, now + pause};
  record_wait();
  if (now - start >= cache_->tiers_->timing.deadline) {
    outcome_.miss = Miss::timed_out;
    warn_of_deadline();
    return false;
  }
  awaited.resize(std::min(awaited.size(), most_awaited));
  if (claim_) claim_->announce_wait(awaited);
  return true;
}

void Cache::Job::leave_directory_claim() noexcept {
  if (remote_wait_) claim_.reset();
}

void Cache::Job::end_remote_claim(std::optional<std::string_view> payload) {
  if (!remote_ || !cache_->tiers_->remote.is_written()) return;
  const std::string name = remote_name();
  const std::string entry = payload ? encode_entry(request_.identity, *payload, attributes()) : "";
  ask_remote(payload && entry.size() <= largest_entry ? Verb::publish : Verb::release,
             {name, entry, replaces_remote_ ? "1" : ""});
}

void Cache::Job::finish_uploads(std::span<Job> jobs) {
  if (jobs.empty() || !jobs.front().remote_ || !jobs.front().remote_->has_uploads()) return;
  for (const Answer& answer : jobs.front().ask_remote(Verb::flush, {})) {
    if (answer.faults.empty()) continue;
    const auto job = std::ranges::find(jobs, answer.name, &Job::remote_name);
    if (job != jobs.end()) job->take_answer(answer);
  }
}

}  // namespace kernkeep::inline v1::store
