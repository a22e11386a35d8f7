#include "store/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "os/host.hpp"
#include "store/job.hpp"
#include "store/thread_claims.hpp"

namespace kernkeep::inline v1::store {
namespace {

using namespace std::chrono_literals;

constexpr auto shortest_pause = 2ms;
/// A pause is at most this part of the wait so far, so a short build is noticed soon after its end.
constexpr int pauses_per_wait = 4;
constexpr auto interrupt_interval = 50ms;

}  // namespace

/// The requests of one call. It holds a claim only for a build that is under way, and none while it
/// waits for another's, so batches cannot deadlock whatever their order; and processes that want
/// the same entries share the work. A build on another machine counts as under way.
class Cache::Batch {
 public:
  Batch(const Cache& cache, std::span<const Wanted> requests) : cache_(&cache) {
    RemoteSession* const remote = cache.tiers_->remote.is_set() ? &remote_ : nullptr;
    jobs_.reserve(requests.size());
    for (const Wanted& request : requests) {
      Job& job = jobs_.emplace_back(cache, request, outages_, remote);
      if (!job.find()) pending_.push_back(jobs_.size() - 1);
    }
  }

  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { end_wait(); }

  /// Reading the record is worth its cost only if the reason for a miss will be seen.
  void note_evictions() {
    if (pending_.empty() || !(cache_->tiers_->log.enabled() || cache_->settings().no_compile))
      return;
    const Job& first = jobs_[pending_.front()];
    if (!first.uses_directory() || !first.outcome().was_absent()) return;
    const std::vector<Eviction> evictions = read_evictions(cache_->settings().cache_dir);
    for (const std::size_t index : pending_) jobs_[index].note_eviction(evictions);
  }

  /// For misses that are final, and so must not rest on what an NFS client remembers.
  void look_again() {
    if (pending_.empty()) return;
    for (const Directory& directory : cache_->read_only_) directory.refresh();
    if (jobs_[pending_.front()].uses_directory()) cache_->writable_->refresh();
    std::erase_if(pending_, [&](std::size_t index) { return jobs_[index].find_in_directories(); });
    find_in_remotes();
    pending_.clear();
  }

  /// Fetches side by side what would otherwise cost a round trip for each request. Of the processes
  /// that come with the same batch, one does so, and the others go on as usual.
  void fetch_ahead() {
    if (pending_.size() < 2 || !cache_->tiers_->remote.is_set()) return;
    std::string keys;
    for (const Job& job : jobs_) keys += job.outcome().key.hex();
    std::unique_ptr<Claim> claim;
    const auto try_claim = [&] {
      claim = ClaimWatcher(*cache_->writable_, entry_file("fetch", Key::of(keys)),
                           cache_->tiers_->timing)
                  .try_acquire();
    };
    if (jobs_[pending_.front()].uses_directory() && os::best_effort(try_claim) && !claim) return;
    find_in_remotes();
  }

  /// A producer may ask for any entry, so none is kept from it.
  void leave_directory_claims() noexcept {
    for (const std::size_t index : pending_) jobs_[index].leave_directory_claim();
  }

  void finish_uploads() { Job::finish_uploads(jobs_); }

  /// Starts the build of a job whose turn has come.
  using Build = std::function<void(Job& job, std::size_t index)>;

  /// Gives each request its outcome or its turn. While the others are not ready, `finish_one` ends
  /// a build that is under way, or is false if there is none.
  void run(const Build& build, const std::function<bool()>& finish_one = [] { return false; }) {
    note_evictions();
    if (cache_->settings().no_compile) look_again();
    fetch_ahead();
    while (!pending_.empty()) {
      if (!advance(build) && !finish_one()) pause();
    }
    while (finish_one()) {
    }
    end_wait();
  }

  void run(Builders& builders) {
    std::size_t under_way = 0;
    const auto finish_one = [&] {
      if (under_way == 0) return false;
      const std::size_t index = builders.wait();
      --under_way;
      jobs_[index].build([&] { return builders.take(index); });
      jobs_[index].maintain_cache();
      return true;
    };
    const auto start = [&](Job&, std::size_t index) {
      builders.start(index);
      ++under_way;
      // Room is made before the next claim is taken, so that another process can have that one.
      if (index == pending_.back() || !builders.has_room()) finish_one();
    };
    run(start, finish_one);
  }

  Job& front() noexcept { return jobs_.front(); }

  std::vector<Outcome> take_outcomes() {
    finish_uploads();
    std::vector<Outcome> outcomes;
    outcomes.reserve(jobs_.size());
    for (Job& job : jobs_) outcomes.push_back(job.take_outcome());
    return outcomes;
  }

 private:
  void find_in_remotes() {
    std::vector<Job*> jobs;
    jobs.reserve(pending_.size());
    for (const std::size_t index : pending_) jobs.push_back(&jobs_[index]);
    Job::find_in_remotes(jobs);
    std::erase_if(pending_, [&](std::size_t index) {
      return jobs_[index].outcome().kind == Outcome::Kind::hit;
    });
  }

  /// Finishes each pending request that needs no waiting, and returns whether there was one.
  bool advance(const Build& build) {
    std::vector<std::size_t> still_pending;
    bool fresh = false;
    for (const std::size_t index : pending_) {
      Job& job = jobs_[index];
      if (job.uses_directory() && !std::exchange(fresh, true)) cache_->writable_->refresh();
      if (job.find_again()) continue;
      if (!job.try_reserve()) {
        still_pending.push_back(index);
        continue;
      }
      if (job.is_building()) build(job, index);
      fresh = false;
      job.maintain_cache();
    }
    return std::exchange(pending_, still_pending).size() != still_pending.size();
  }

  /// The claims that the pending requests wait for, and then those that their holders wait for.
  std::vector<Key> awaited() const {
    std::vector<Key> tokens;
    const auto add = [&](const Key& token) {
      if (tokens.size() < most_awaited && std::ranges::count(tokens, token) == 0)
        tokens.push_back(token);
    };
    for (const std::size_t index : pending_) {
      if (const ClaimRecord* const holder = jobs_[index].holder()) add(holder->token);
    }
    for (const std::size_t index : pending_) {
      if (const ClaimRecord* const holder = jobs_[index].holder())
        std::ranges::for_each(holder->awaited, add);
    }
    return tokens;
  }

  void end_wait() noexcept {
    if (std::exchange(has_paused_, false)) thread_claims::announce_wait({});
  }

  void pause() {
    has_paused_ = true;
    thread_claims::announce_wait(awaited());
    const Job& job = jobs_[pending_.front()];
    const os::Clock::duration waited = job.waited();
    if (waited >= next_notice_) {
      next_notice_ = 4 * waited;
      os::notify(fmt::format("{} ({} s so far)", job.describe_wait(), waited / 1s));
    }
    // Between half and all of the pause, so that ranks which started together drift apart.
    const auto half = std::clamp<os::Clock::duration>(waited / pauses_per_wait, shortest_pause,
                                                      cache_->tiers_->timing.longest_pause) /
                      2;
    const auto end =
        os::Clock::now() + half + half * static_cast<int>(os::random_bits() % 1024) / 1024;
    do {
      if (cache_->settings().interrupted && cache_->settings().interrupted()) {
        throw Error(ErrorCode::interrupted, "interrupted while " + job.describe_wait());
      }
      std::this_thread::sleep_for(
          std::min<os::Clock::duration>(end - os::Clock::now(), interrupt_interval));
    } while (os::Clock::now() < end);
  }

  const Cache* cache_;
  Outages outages_;
  RemoteSession remote_{cache_->tiers_->remote};
  std::vector<Job> jobs_;
  std::vector<std::size_t> pending_;
  os::Clock::duration next_notice_ = cache_->tiers_->timing.notice;
  bool has_paused_ = false;
};

Cache::Cache(std::shared_ptr<Tiers> tiers, const Space& space)
    : tiers_(std::move(tiers)), space_(space) {
  for (const std::string& root : settings().path) {
    if (!root.empty()) read_only_.emplace_back(root, space, Directory::Use::read_only);
  }
  if (!settings().cache_dir.empty()) writable_.emplace(settings(), space);
}

Cache::Cache(Settings settings, const Space& space, const std::optional<Timing>& timing)
    : Cache(std::make_shared<Tiers>(std::move(settings)), space) {
  if (timing) tiers_->timing = *timing;
}

Outcome Cache::find(const Wanted& request) const {
  return std::move(find_all({&request, 1}).front());
}

std::vector<Outcome> Cache::find_all(std::span<const Wanted> requests) const {
  Batch batch(*this, requests);
  batch.look_again();
  return batch.take_outcomes();
}

std::vector<Outcome> Cache::get_or_create(std::span<const Wanted> requests,
                                          const Producer& produce) const {
  Batch batch(*this, requests);
  batch.run([&](Job& job, std::size_t index) {
    job.build([&] {
      batch.leave_directory_claims();
      return produce(index);
    });
  });
  return batch.take_outcomes();
}

std::vector<Outcome> Cache::get_or_create(std::span<const Wanted> requests,
                                          Builders& builders) const {
  Batch batch(*this, requests);
  batch.run(builders);
  return batch.take_outcomes();
}

Outcome Cache::get_or_create(const Wanted& request, const Producer& produce) const {
  return std::move(get_or_create({&request, 1}, produce).front());
}

Key Cache::discard_mark(const Key& key, std::string_view payload) const noexcept {
  const Key bytes = Key::of_pieces({space_.directory(), "/", payload});
  return {bytes.high ^ key.high, bytes.low ^ key.low};
}

bool Cache::is_discarded(const Key& key, std::string_view payload) const noexcept {
  return tiers_->has_discarded && tiers_->discarded.find(discard_mark(key, payload)) != nullptr;
}

void Cache::discard(const Wanted& request, std::string_view payload) const {
  const Key key = Key::of(request.identity);
  tiers_->discarded.insert(discard_mark(key, payload), tiers_.get());
  tiers_->has_discarded = true;
  ++tiers_->counters.faults;
  tiers_->log.record(
      "fault", request.name, key,
      {{"message", "its tool could not load it"}, {"namespace", namespace_in_log()}});
  if (!writable_) return;
  // Another process may have put a sound entry in its place by now.
  const std::string file = entry_file(request.name, key);
  const Lookup found = writable_->inspect(file, key);
  if (found.entry && found.entry->payload() == payload)
    os::best_effort([&] { writable_->remove(file); });
}

std::string Cache::namespace_in_log() const {
  return space_.holds_kernels() || !tiers_->log.enabled() ? "" : space_.short_name();
}

void Cache::count(const Outcome& outcome) const noexcept {
  tiers_->counters.count(outcome);
  tiers_->ledger->count(space_, outcome);
}

void Cache::report(std::string_view name, const Outcome& outcome, std::string_view target,
                   std::string_view reason) const {
  count(outcome);
  const os::EventLog& log = tiers_->log;
  const std::string space = namespace_in_log();
  if (reason.empty()) reason = name_of(outcome.miss);
  if (outcome.kind == Outcome::Kind::hit) {
    log.record("hit", name, outcome.key,
               {{"tier", name_of(outcome.tier)}, {"target", target}, {"namespace", space}});
  } else if (outcome.kind == Outcome::Kind::produced) {
    log.record("compile", name, outcome.key,
               {{"reason", reason},
                {"target", target},
                {"seconds", os::to_seconds(outcome.build_time)},
                {"namespace", space}});
  } else {
    log.record(outcome.kind == Outcome::Kind::missed ? "miss" : "failure", name, outcome.key,
               {{"reason", reason}, {"namespace", space}});
  }
}

void Cache::report_uncached(std::string_view name, std::string_view reason,
                            std::string_view detail) const {
  ++tiers_->counters.uncached;
  tiers_->ledger->add(space_, Measure::uncached, 1, reason);
  tiers_->log.record("uncached", name, {},
                     {{"reason", reason}, {"detail", detail}, {"namespace", namespace_in_log()}});
}

Cache::Reservation::Reservation(const Cache& cache, const Wanted& request)
    : batch_(std::make_unique<Batch>(cache, std::span(&request, 1))) {
  batch_->run([](Job&, std::size_t) {});  // The caller builds.
}

Cache::Reservation::~Reservation() = default;

bool Cache::Reservation::is_open() const noexcept { return batch_->front().is_building(); }

std::optional<std::string> Cache::Reservation::publish(
    std::string_view payload, std::optional<os::Clock::duration> build_time) {
  std::optional<std::string> first = batch_->front().publish(payload, build_time);
  batch_->front().maintain_cache();
  batch_->finish_uploads();
  return first;
}

Outcome Cache::Reservation::take_outcome() { return batch_->front().take_outcome(); }

}  // namespace kernkeep::inline v1::store
