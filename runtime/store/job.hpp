#pragma once

#include <memory>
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
  /// The first half of `try_build`. If the outcome is then still a miss, the caller is to build,
  /// and the job keeps any claim until `publish` or its end.
  bool try_reserve();
  /// The second half. Gives the payload that another published first, if any did.
  std::optional<std::string> publish(std::string_view payload);
  /// The same with what `produce` gives, or with its failure.
  void build(const std::function<Product()>& produce);
  /// Keeps the cache within its bounds, if the job has added to it.
  void maintain_cache();

  os::Clock::duration waited() const;
  /// For people: what is being waited for, and for whom.
  std::string describe_wait() const;

  const Outcome& outcome() const noexcept { return outcome_; }
  Outcome take_outcome() { return std::move(outcome_); }

 private:
  /// Runs steps on the cache directory, whose failure is a fault. Returns whether they succeeded.
  bool recording_faults(const std::function<void()>& steps);
  bool look_in(const Directory& directory, Tier tier);
  void record_fault(const Directory& directory, const std::string& fault);
  void record_wait();
  std::string entry_name() const;
  bool try_claim();
  std::optional<std::string> write_entry(std::string_view payload);

  const Cache* cache_;
  Request request_;
  Outages* outages_;
  Outcome outcome_;
  std::string file_;
  std::optional<ClaimWatcher> watcher_;
  std::shared_ptr<const Claim> claim_;
  std::uint64_t published_size_ = 0;
  bool outage_ = false;
};

}  // namespace kernkeep::inline v1::store
