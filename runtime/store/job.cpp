#include "store/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "os/directory.hpp"
#include "os/quantity.hpp"
#include "store/bundle.hpp"
#include "store/prune.hpp"
#include "store/upkeep.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// Marks, on this thread's stack, an entry whose producer is running.
class RunningProducer {
 public:
  explicit RunningProducer(std::string entry) noexcept
      : entry_(std::move(entry)), outer_(std::exchange(innermost, this)) {}
  RunningProducer(const RunningProducer&) = delete;
  RunningProducer& operator=(const RunningProducer&) = delete;
  ~RunningProducer() { innermost = outer_; }

  bool is_recursive() const noexcept {
    for (const RunningProducer* other = outer_; other; other = other->outer_) {
      if (other->entry_ == entry_) return true;
    }
    return false;
  }

 private:
  static inline thread_local const RunningProducer* innermost = nullptr;

  std::string entry_;
  const RunningProducer* outer_;
};

}  // namespace

Cache::Job::Job(const Cache& cache, const Request& request, Outages& outages)
    : cache_(&cache), request_(request), outages_(&outages) {
  outcome_.key = Key::of(request.identity);
  file_ = entry_file(request.name, outcome_.key);
}

bool Cache::Job::find() {
  for (const Directory& directory : cache_->read_only_) {
    if (!outages_->is_down(directory) && look_in(directory, Tier::path)) return true;
  }
  if (find_again()) return true;
  if (!uses_directory()) outcome_.miss = cache_->writable_ ? Miss::unreadable : Miss::no_cache;
  return false;
}

bool Cache::Job::find_again() {
  return uses_directory() && look_in(*cache_->writable_, Tier::cache);
}

bool Cache::Job::look_in(const Directory& directory, Tier tier) {
  Lookup found = directory.find(file_, outcome_.key, request_.identity);
  if (found.outage) outages_->note(directory);
  if (found.entry) {
    outcome_.kind = Outcome::Kind::hit;
    outcome_.tier = tier;
    outcome_.payload = std::move(*found.entry).take_payload();
    return true;
  }
  if (tier == Tier::path && !found.outage && names_bundle(directory.root())) return false;
  outcome_.miss = found.miss;
  if (tier == Tier::cache) outage_ = found.outage;
  if (!found.fault.empty()) {
    record_fault(directory, found.fault);
  } else if (std::string cause = directory.path() + " has no such entry";
             std::ranges::count(outcome_.causes, cause) == 0) {
    outcome_.causes.push_back(std::move(cause));
  }
  return false;
}

bool Cache::Job::try_build(const std::function<Product()>& produce) {
  const RunningProducer producer(
      fmt::format("{}/{}/{}", cache_->settings_.cache_dir, cache_->space_.directory(), file_));
  if (producer.is_recursive()) {
    outcome_.kind = Outcome::Kind::failed;
    outcome_.error.emplace(
        ErrorCode::invalid_argument,
        fmt::format("the producer of {} asked for the entry that it is producing",
                    quote(request_.name)));
    return true;
  }
  // An untrusted or colliding entry is never replaced, so waiting for another builder is no use.
  if (!uses_directory() || outcome_.miss == Miss::untrusted || outcome_.miss == Miss::collision) {
    build(produce, nullptr);
    return true;
  }

  const Directory& directory = *cache_->writable_;
  if (!watcher_) watcher_.emplace(directory, file_, cache_->timing_);
  std::unique_ptr<Claim> claim;
  const bool held = recording_faults([&] { claim = watcher_->try_acquire(); }) && !claim;
  if (held) record_wait();
  if (held && !watcher_->should_give_up()) return false;

  // The previous holder may have published.
  if (!outage_) outcome_.waited ? directory.refresh_by_listing() : directory.refresh();
  if (find_again()) return true;
  if (held) outcome_.miss = Miss::timed_out;
  build(produce, claim.get());
  return true;
}

void Cache::Job::build(const std::function<Product()>& produce, const Claim* claim) {
  Product product;
  try {
    product = produce();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::interrupted) throw;
    outcome_.kind = Outcome::Kind::failed;
    outcome_.error = error;
    return;
  }
  outcome_.kind = Outcome::Kind::produced;
  outcome_.payload = std::move(product.payload);
  if (product.publish && uses_directory()) {
    recording_faults([&] { publish(claim && claim->is_ours() ? claim : nullptr); });
  }
}

void Cache::Job::publish(const Claim* claim) {
  const Directory& directory = *cache_->writable_;
  const std::uint64_t size = entry_size(request_.identity, outcome_.payload);
  if (const auto most = std::min(Bounds::of(cache_->settings_).size, largest_entry); size > most) {
    record_fault(directory, fmt::format("{} is not stored: {} is over the limit of {}", file_,
                                        os::format_size(size), os::format_size(most)));
    return;
  }
  // Check again: if we were slow, another process may have taken over and published a sound entry.
  if (claim != nullptr && outcome_.miss == Miss::damaged &&
      directory.inspect(file_, outcome_.key).miss == Miss::damaged) {
    directory.remove(file_);
  }
  const Key token = claim ? claim->token() : new_token();
  if (directory.publish(file_, token, encode_entry(request_.identity, outcome_.payload))) {
    published_size_ = size;
    return;
  }
  // The first writer has won. Everyone is to use the same bytes, if they can be used.
  Lookup winner = directory.find(file_, outcome_.key, request_.identity);
  if (winner.entry) outcome_.payload = std::move(*winner.entry).take_payload();
  if (!winner.fault.empty()) record_fault(directory, winner.fault);
}

void Cache::Job::maintain_cache() {
  if (published_size_ == 0) return;
  const auto faults = maintain(cache_->settings_, outcome_.key, published_size_);
  // Only the first is reported, since a directory that refuses one removal refuses them all.
  if (!faults.empty()) record_fault(*cache_->writable_, faults.front());
}

bool Cache::Job::recording_faults(const std::function<void()>& steps) {
  try {
    steps();
    return true;
  } catch (const os::Failure& failure) {
    outage_ = failure.is_outage();
    if (outage_) outages_->note(*cache_->writable_);
    record_fault(*cache_->writable_, failure.what());
  } catch (const Distrust& distrust) {
    record_fault(*cache_->writable_, distrust.what());
  }
  return false;
}

void Cache::Job::record_fault(const Directory& directory, const std::string& fault) {
  if (std::ranges::count(outcome_.faults, fault) != 0) return;
  outcome_.faults.push_back(fault);
  outcome_.causes.push_back(fault);
  cache_->log_.record("fault", request_.name, outcome_.key, {{"message", fault}});
  os::warn_once(
      directory.root(),
      fault + "; going on, and not warning about this cache again (see `kernkeep doctor`)");
}

void Cache::Job::record_wait() {
  if (std::exchange(outcome_.waited, true)) return;
  cache_->log_.record("wait", request_.name, outcome_.key, {{"holder", watcher_->holder()}});
}

os::Clock::duration Cache::Job::waited() const { return watcher_->waited(); }

std::string Cache::Job::describe_wait() const {
  return fmt::format("waiting for {} to build {} in {}", watcher_->holder(), quote(request_.name),
                     cache_->settings_.cache_dir);
}

}  // namespace kernkeep::inline v1::store
