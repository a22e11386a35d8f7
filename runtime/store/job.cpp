#include "store/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/quantity.hpp"
#include "store/bundle.hpp"
#include "store/prune.hpp"
#include "store/thread_claims.hpp"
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

  static bool is_on_this_thread(std::string_view entry) noexcept {
    for (const RunningProducer* other = innermost; other; other = other->outer_) {
      if (other->entry_ == entry) return true;
    }
    return false;
  }

 private:
  static inline thread_local const RunningProducer* innermost = nullptr;

  std::string entry_;
  const RunningProducer* outer_;
};

}  // namespace

Cache::Job::Job(const Cache& cache, const Wanted& request, Outages& outages, RemoteSession* remote)
    : cache_(&cache), request_(request), outages_(&outages), remote_(remote) {
  outcome_.key = Key::of(request.identity);
  file_ = entry_file(request.name, outcome_.key);
}

bool Cache::Job::find() {
  const auto start = os::Clock::now();
  if (!find_in_bundles() && !find_in_directories()) return false;
  outcome_.read_time = os::Clock::now() - start;
  return true;
}

bool Cache::Job::find_in_bundles() {
  const std::vector<const Bundle*> bundles = cache_->tiers_->bundles.all();
  if (bundles.empty()) return false;
  const std::vector<std::string> identities =
      request_.substitutes
          ? request_.substitutes()
          : std::vector{
                NamespacedIdentity{cache_->space_, std::string(request_.identity)}.encode()};
  for (const Bundle* bundle : bundles) {
    Bundle::Search search = bundle->find(identities);
    for (const std::string& fault : search.faults) {
      record_fault(bundle->name(), fault, "this bundle again");
    }
    outcome_.substitute = search.position;
    if (search.entry && is_outdated(*bundle, *search.entry)) continue;
    if (search.entry && accept(Tier::bundle, std::move(*search.entry))) return true;
    if (search.entry) continue;
    if (search.miss == Miss::absent) {
      outcome_.causes.push_back(fmt::format("the bundle {} has no such entry", bundle->name()));
    } else {
      earlier_miss_ = search.miss;
    }
  }
  return false;
}

bool Cache::Job::is_outdated(const Bundle& bundle, const Entry& entry) {
  const std::string_view fault = request_.fault_in ? request_.fault_in(entry.payload()) : "";
  if (fault.empty()) return false;
  const std::string cause = fmt::format(
      "the bundle {} has {} from an earlier release, which {}; `kernkeep precompile OLD.kkb -o "
      "NEW.kkb` rebuilds it",
      bundle.name(), quote(request_.name), fault);
  outcome_.causes.push_back(cause);
  if (!cache_->settings().no_compile) os::warn_once("outdated " + bundle.name(), cause);
  return true;
}

bool Cache::Job::find_in_directories() {
  for (const Directory& directory : cache_->read_only_) {
    if (!outages_->is_down(directory) && look_in(directory, Tier::path)) return true;
  }
  if (find_again()) return true;
  if (!uses_directory()) outcome_.miss = cache_->writable_ ? Miss::unreadable : Miss::no_cache;
  return false;
}

bool Cache::Job::find_again() {
  if (!uses_directory() || !look_in(*cache_->writable_, Tier::cache)) return false;
  claim_.reset();
  return true;
}

bool Cache::Job::look_in(const Directory& directory, Tier tier) {
  Lookup found = directory.find(file_, outcome_.key, request_.identity);
  if (found.outage) outages_->note(directory);
  if (found.entry && accept(tier, std::move(*found.entry))) return true;
  if (tier == Tier::path && !found.outage && names_bundle(directory.root())) return false;
  outcome_.miss = found.miss;
  if (tier == Tier::cache) outage_ = found.outage;
  if (!found.fault.empty()) {
    record_fault(directory, found.fault);
  } else {
    add_new(outcome_.causes, {directory.path() + " has no such entry"});
  }
  return false;
}

bool Cache::Job::accept(Tier tier, Entry entry) {
  if (cache_->is_discarded(outcome_.key, entry.payload())) {
    earlier_miss_ = Miss::discarded;
    return false;
  }
  outcome_.kind = Outcome::Kind::hit;
  outcome_.tier = tier;
  outcome_.build_time = entry.attributes().build_time;
  outcome_.payload = std::move(entry).take_payload();
  return true;
}

void Cache::Job::note_eviction(std::span<const Eviction> evictions) {
  const Eviction* const eviction = find_eviction(evictions, cache_->space_, outcome_.key);
  if (!eviction || earlier_miss_ != Miss::absent) return;
  earlier_miss_ = Miss::evicted;
  outcome_.causes.push_back("it was evicted to stay within " + eviction->setting());
}

Outcome Cache::Job::take_outcome() {
  if (outcome_.miss == Miss::no_cache && outcome_.kind == Outcome::Kind::missed) {
    outcome_.causes.emplace_back("there is no cache directory");
  }
  if (is_plain_absence(outcome_.miss) && earlier_miss_ != Miss::absent)
    outcome_.miss = earlier_miss_;
  return std::move(outcome_);
}

std::string Cache::Job::entry_name() const {
  return fmt::format("{}/{}/{}", cache_->settings().cache_dir, cache_->space_.directory(), file_);
}

bool Cache::Job::try_reserve() {
  if ((!remote_wait_ && !try_claim()) || !try_remote_claim()) return false;
  if (claim_) thread_claims::add(claim_);
  turn_ = os::Clock::now();
  return true;
}

bool Cache::Job::try_claim() {
  if (RunningProducer::is_on_this_thread(entry_name())) {
    outcome_.kind = Outcome::Kind::failed;
    outcome_.error.emplace(
        ErrorCode::invalid_argument,
        fmt::format("the producer of {} asked for the entry that it is producing",
                    quote(request_.name)));
    return true;
  }
  // An untrusted or colliding entry is never replaced, so waiting for another builder is no use.
  if (!uses_directory() || outcome_.miss == Miss::untrusted || outcome_.miss == Miss::collision) {
    return true;
  }

  const Directory& directory = *cache_->writable_;
  if (!watcher_) watcher_.emplace(directory, file_, cache_->tiers_->timing);
  const bool held = recording_faults([&] { claim_ = watcher_->try_acquire(); }) && !claim_;
  if (held && !request_.waits) return true;
  // It would most likely wait for itself. It may have handed the claim on, so this is no error.
  if (held && thread_claims::has_path(directory.path_of(claim_file(file_)))) return true;
  if (held) record_wait();
  const bool in_cycle = held && holder() != nullptr && thread_claims::has_any(holder()->awaited);
  if (held && !in_cycle && !watcher_->is_futile() && !watcher_->is_past_deadline()) return false;
  if (outcome_.waited) thread_claims::announce_wait({});

  // The previous holder may have published.
  if (!outage_) outcome_.waited ? directory.refresh_by_listing() : directory.refresh();
  if (!find_again() && held) {
    outcome_.miss = in_cycle ? Miss::cycle : Miss::timed_out;
    if (watcher_->is_past_deadline()) warn_of_deadline();
  }
  return true;
}

void Cache::Job::build(const std::function<Product()>& produce) {
  Product product;
  try {
    const RunningProducer producer(entry_name());
    product = produce();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::interrupted) throw;
    outcome_.kind = Outcome::Kind::failed;
    outcome_.error = error;
    claim_.reset();
    end_remote_claim(std::nullopt);
    return;
  }
  outcome_.kind = Outcome::Kind::produced;
  outcome_.build_time = os::Clock::now() - *turn_;
  std::optional<std::string> first = product.publish ? publish(product.payload) : std::nullopt;
  outcome_.payload = std::move(first ? *first : product.payload);
  claim_.reset();
  if (!product.publish) end_remote_claim(std::nullopt);
}

std::optional<std::string> Cache::Job::publish(std::string_view payload,
                                               std::optional<os::Clock::duration> build_time) {
  outcome_.kind = Outcome::Kind::produced;
  outcome_.build_time = std::max(build_time.value_or(os::Clock::now() - *turn_), {});
  std::optional<std::string> first;
  if (uses_directory()) recording_faults([&] { first = write_entry(payload); });
  claim_.reset();
  end_remote_claim(first ? std::string_view(*first) : payload);
  return first;
}

Attributes Cache::Job::attributes() const {
  return {cache_->space_.holds_kernels() ? "" : safe_name(request_.name),
          std::chrono::ceil<std::chrono::microseconds>(outcome_.build_time)};
}

std::optional<std::string> Cache::Job::write_entry(std::string_view payload) {
  const Directory& directory = *cache_->writable_;
  const EntryFrame entry(request_.identity, payload, attributes());
  const std::uint64_t size = entry.size();
  if (const auto most = std::min(Bounds::of(cache_->settings()).size, largest_entry); size > most) {
    record_fault(directory, fmt::format("{} is not stored: {} is over the limit of {}{}", file_,
                                        os::format_size(size), os::format_size(most),
                                        most < largest_entry ? " (KERNKEEP_MAX_SIZE)" : ""));
    return std::nullopt;
  }
  const bool claimed = claim_ && claim_->is_ours();
  const bool is_copy = outcome_.kind == Outcome::Kind::hit;
  // Check again: if we were slow, another process may have taken over and published a sound entry.
  if ((claimed || is_copy) && outcome_.miss == Miss::damaged &&
      directory.inspect(file_, outcome_.key).miss == Miss::damaged) {
    directory.remove(file_);
  }
  if (directory.publish(file_, claimed ? claim_->token() : new_token(), entry, is_copy)) {
    published_size_ = size;
    return std::nullopt;
  }
  // The first writer has won. Everyone is to use the same bytes, if they can be used.
  Lookup winner = directory.find(file_, outcome_.key, request_.identity);
  if (!winner.fault.empty()) record_fault(directory, winner.fault);
  if (!winner.entry || cache_->is_discarded(outcome_.key, winner.entry->payload()))
    return std::nullopt;
  return std::move(*winner.entry).take_payload();
}

void Cache::Job::maintain_cache() {
  if (published_size_ == 0) return;
  const auto faults = maintain(cache_->settings(), outcome_.key, std::exchange(published_size_, 0));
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
  record_fault(directory.root(), fault, "this cache again (see `kernkeep doctor`)");
}

void Cache::Job::record_fault(std::string_view place, const std::string& fault,
                              std::string_view advice) {
  if (std::ranges::count(outcome_.faults, fault) != 0) return;
  outcome_.faults.push_back(fault);
  outcome_.causes.push_back(fault);
  cache_->tiers_->log.record("fault", request_.name, outcome_.key, {{"message", fault}});
  os::warn_once(place, fmt::format("{}; going on, and not warning about {}", fault, advice));
}

void Cache::Job::record_wait() {
  if (std::exchange(outcome_.waited, true)) return;
  cache_->tiers_->log.record("wait", request_.name, outcome_.key, {{"holder", describe_holder()}});
}

void Cache::Job::warn_of_deadline() const {
  os::warn_once("deadline",
                fmt::format("no longer {}, and building it here too; see KERNKEEP_MAX_WAIT_SECONDS",
                            describe_wait()));
}

os::Clock::duration Cache::Job::waited() const {
  if (remote_wait_) return os::Clock::now() - remote_wait_->start;
  return watcher_ ? watcher_->waited() : os::Clock::duration::zero();
}

std::string Cache::Job::describe_holder() const {
  return remote_wait_ ? remote_wait_->holder.holder() : watcher_->holder();
}

const ClaimRecord* Cache::Job::holder() const {
  if (remote_wait_) return &remote_wait_->holder;
  return watcher_->record() ? &*watcher_->record() : nullptr;
}

std::string Cache::Job::describe_wait() const {
  return fmt::format("waiting for {} to build {} in {}", describe_holder(), quote(request_.name),
                     remote_wait_ ? remote_wait_->place : cache_->settings().cache_dir);
}

}  // namespace kernkeep::inline v1::store
