#pragma once

#include <optional>
#include <string>
#include <utility>

#include "store/cache.hpp"
#include "store/claim_watcher.hpp"
#include "store/outages.hpp"

namespace kernkeep::inline v1::store {

/// The protocol for one request, as steps that never wait. For one thread.
class Cache::Job {
 public:
  /// The jobs of one call share `outages`.
  Job(const Cache& cache, const Request& request, Outages& outages);

  /// Looks in every tier, and is true on a hit.
  bool find();
  /// Looks again in the cache directory, and is true on a hit.
  bool find_again();
  /// False if there is no cache directory, or after an outage.
  bool uses_directory() const noexcept {
    return cache_->writable_ && !outage_ && !outages_->is_down(*cache_->writable_);
  }

  /// Gives the request its outcome, by building if need be; false if it is better to wait for
  /// someone else.
  bool try_build(const std::function<Product()>& produce);
  /// Keeps the cache within its bounds, if `try_build` has added to it.
  void maintain_cache();

  os::Clock::duration waited() const;
  /// For people: what is being waited for, and for whom.
  std::string describe_wait() const;

  Outcome take_outcome() { return std::move(outcome_); }

 private:
  /// Runs steps on the cache directory, whose failure is a fault. Returns whether they succeeded.
  bool recording_faults(const std::function<void()>& steps);
  bool look_in(const Directory& directory, Tier tier);
  void record_fault(const Directory& directory, const std::string& fault);
  void record_wait();
  void build(const std::function<Product()>& produce, const Claim* claim);
  void publish(const Claim* claim);

  const Cache* cache_;
  Request request_;
  Outages* outages_;
  Outcome outcome_;
  std::string file_;
  std::optional<ClaimWatcher> watcher_;
  std::uint64_t published_size_ = 0;
  bool outage_ = false;
};

}  // namespace kernkeep::inline v1::store
