#include "store/cache.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "os/host.hpp"
#include "os/settings.hpp"
#include "store/job.hpp"

namespace kernkeep::inline v1::store {
namespace {

using namespace std::chrono_literals;

constexpr auto first_pause = 2ms;
constexpr auto interrupt_interval = 50ms;

}  // namespace

/// The requests of one call. It holds a claim only for a build that is under way, and none while it
/// waits for another's, so batches cannot deadlock whatever their order; and processes that want
/// the same entries share the work.
class Cache::Batch {
 public:
  Batch(const Cache& cache, std::span<const Request> requests) : cache_(&cache) {
    jobs_.reserve(requests.size());
    for (const Request& request : requests) {
      Job& job = jobs_.emplace_back(cache, request, outages_);
      if (!job.find()) pending_.push_back(jobs_.size() - 1);
    }
  }

  /// Takes a job's turn, and is false if that has not come.
  using Turn = std::function<bool(Job& job, std::size_t index)>;

  void run(const Turn& try_turn) {
    while (!pending_.empty()) {
      if (!advance(try_turn)) pause();
    }
  }

  void run(Builders& builders) {
    std::size_t under_way = 0;
    const auto finish_one = [&] {
      const std::size_t index = builders.wait();
      --under_way;
      jobs_[index].build([&] { return builders.take(index); });
      jobs_[index].maintain_cache();
    };
    const Turn try_start = [&](Job& job, std::size_t index) {
      if (!job.try_reserve()) return false;
      if (job.outcome().kind != Outcome::Kind::missed) return true;
      builders.start(index);
      ++under_way;
      // Room is made before the next claim is taken, so that another process can have that one.
      if (index == pending_.back() || !builders.has_room()) finish_one();
      return true;
    };
    while (!pending_.empty() || under_way != 0) {
      if (advance(try_start)) continue;
      under_way != 0 ? finish_one() : pause();
    }
  }

  Job& front() noexcept { return jobs_.front(); }

  std::vector<Outcome> take_outcomes() {
    std::vector<Outcome> outcomes;
    outcomes.reserve(jobs_.size());
    for (Job& job : jobs_) outcomes.push_back(job.take_outcome());
    return outcomes;
  }

 private:
  /// Finishes each pending request that needs no waiting, and returns whether there was one.
  bool advance(const Turn& try_turn) {
    std::vector<std::size_t> still_pending;
    bool fresh = false;
    for (const std::size_t index : pending_) {
      Job& job = jobs_[index];
      if (job.uses_directory() && !std::exchange(fresh, true)) cache_->writable_->refresh();
      if (job.find_again()) continue;
      if (!try_turn(job, index)) {
        still_pending.push_back(index);
        continue;
      }
      fresh = false;
      job.maintain_cache();
    }
    return std::exchange(pending_, still_pending).size() != still_pending.size();
  }

  void pause() {
    const Job& job = jobs_[pending_.front()];
    if (job.waited() >= cache_->timing_.notice && !std::exchange(explained_, true)) {
      os::notify(job.describe_wait());
    }
    // Between half and all of the pause, so that ranks which started together drift apart.
    const auto half = pause_ / 2;
    const auto end =
        os::Clock::now() + half + half * static_cast<int>(os::random_bits() % 1024) / 1024;
    pause_ = std::min<os::Clock::duration>(pause_ * 2, cache_->timing_.longest_pause);
    do {
      if (cache_->settings_.interrupted && cache_->settings_.interrupted()) {
        throw Error(ErrorCode::interrupted, "interrupted while " + job.describe_wait());
      }
      std::this_thread::sleep_for(
          std::min<os::Clock::duration>(end - os::Clock::now(), interrupt_interval));
    } while (os::Clock::now() < end);
  }

  const Cache* cache_;
  Outages outages_;
  std::vector<Job> jobs_;
  std::vector<std::size_t> pending_;
  os::Clock::duration pause_ = first_pause;
  bool explained_ = false;
};

Cache::Cache(Settings settings, const Space& space, Timing timing)
    : settings_(os::with_absolute_paths(std::move(settings))),
      space_(space),
      timing_(timing),
      log_(settings_.log) {
  for (const std::string& root : settings_.path) {
    if (!root.empty()) read_only_.emplace_back(root, space, Directory::Use::read_only);
  }
  if (settings_.cache_dir.empty()) return;
  writable_.emplace(settings_.cache_dir, space, Directory::use_of(settings_));
}

Outcome Cache::find(const Request& request) const {
  Outages outages;
  Job job(*this, request, outages);
  if (!job.find()) {
    // This miss is final, so it must not rest on what an NFS client remembers.
    for (const Directory& directory : read_only_) directory.refresh();
    if (job.uses_directory()) writable_->refresh();
    job.find();
  }
  return job.take_outcome();
}

std::vector<Outcome> Cache::get_or_create(std::span<const Request> requests,
                                          const Producer& produce) const {
  Batch batch(*this, requests);
  batch.run(
      [&](Job& job, std::size_t index) { return job.try_build([&] { return produce(index); }); });
  return batch.take_outcomes();
}

std::vector<Outcome> Cache::get_or_create(std::span<const Request> requests,
                                          Builders& builders) const {
  Batch batch(*this, requests);
  batch.run(builders);
  return batch.take_outcomes();
}

Outcome Cache::get_or_create(const Request& request, const Producer& produce) const {
  return std::move(get_or_create({&request, 1}, produce).front());
}

Cache::Reservation::Reservation(const Cache& cache, const Request& request)
    : batch_(std::make_unique<Batch>(cache, std::span(&request, 1))) {
  batch_->run([](Job& job, std::size_t) { return job.try_reserve(); });
}

Cache::Reservation::~Reservation() = default;

bool Cache::Reservation::is_open() const noexcept {
  return batch_->front().outcome().kind == Outcome::Kind::missed;
}

std::optional<std::string> Cache::Reservation::publish(std::string_view payload) {
  std::optional<std::string> first = batch_->front().publish(payload);
  batch_->front().maintain_cache();
  return first;
}

Outcome Cache::Reservation::take_outcome() { return batch_->front().take_outcome(); }

}  // namespace kernkeep::inline v1::store
