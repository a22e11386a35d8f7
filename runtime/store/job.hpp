#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "store/cache.hpp"
#include "store/claim_watcher.hpp"
#include "store/evictions.hpp"
#include "store/outages.hpp"

namespace kernkeep::inline v1::store {

/// The protocol for one request, as steps that never wait for another builder. For one thread.
class Cache::Job {
 public:
  /// The jobs of one call share `outages` and `remote`, which is null if there is none.
  Job(const Cache& cache, const Wanted& request, Outages& outages, RemoteSession* remote);

  /// Looks in every tier but the remotes, and is true on a hit.
  bool find();
  /// The same but for the bundles.
  bool find_in_directories();
  /// Looks again in the cache directory, and is true on a hit.
  bool find_again();
  /// Asks for all these at once. A hit fills the cache directory.
  static void find_in_remotes(std::span<Job* const> jobs);
  /// False if there is no cache directory, or after an outage.
  bool uses_directory() const noexcept {
    return cache_->writable_ && !outage_ && !outages_->is_down(*cache_->writable_);
  }

  /// False if it is better to wait for someone else. Otherwise the request has its outcome, or it
  /// `is_building`: the caller is to build, and the job keeps any claim until `publish` or its end.
  bool try_reserve();
  bool is_building() const noexcept { return outcome_.kind == Outcome::Kind::missed && turn_; }
  /// Ends the build. Gives the payload that another published first, if any did.
  std::optional<std::string> publish(std::string_view payload,
                                     std::optional<os::Clock::duration> build_time = {});
  /// The same with what `produce` gives, or with its failure.
  void build(const std::function<Product()>& produce);
  /// Keeps the cache within its bounds, if the job has added to it.
  void maintain_cache();
  /// Waits until what these have built is in the remote, or cannot be.
  static void finish_uploads(std::span<Job> jobs);
  /// A job that waits for another machine keeps its claim in the directory, until this.
  void leave_directory_claim() noexcept;

  /// For a miss, says so if the entry is among these.
  void note_eviction(std::span<const Eviction> evictions);

  os::Clock::duration waited() const;
  /// What the claim that it waits for says; null if that is not known.
  const ClaimRecord* holder() const;
  /// For people: what is being waited for, and for whom.
  std::string describe_wait() const;

  const Outcome& outcome() const noexcept { return outcome_; }
  Outcome take_outcome();

 private:
  struct RemoteWait {
    ClaimRecord holder;
    std::string place;
    os::Clock::time_point start;
    os::Clock::time_point next_look;
  };

  /// Runs steps on the cache directory, whose failure is a fault. Returns whether they succeeded.
  bool recording_faults(const std::function<void()>& steps);
  bool find_in_bundles();
  bool is_outdated(const Bundle& bundle, const Entry& entry);
  bool look_in(const Directory& directory, Tier tier);
  /// Makes it a hit, unless the entry has been discarded.
  bool accept(Tier tier, Entry entry);
  void record_fault(const Directory& directory, const std::string& fault);
  void record_fault(std::string_view place, const std::string& fault, std::string_view advice);
  void record_wait();
  void warn_of_deadline() const;
  std::string describe_holder() const;
  Attributes attributes() const;
  std::string entry_name() const;
  bool try_claim();
  std::optional<std::string> write_entry(std::string_view payload);

  // In job_remote.cpp.
  std::string remote_name() const;
  void record_remote_fault(const std::string& fault);
  /// No Answers if the helper fails, which is a fault.
  std::vector<Answer> ask_remote(Verb verb, const Texts& texts);
  /// True if it makes a hit.
  bool take_answer(Answer answer);
  /// As `try_claim`, after it.
  bool try_remote_claim();
  bool waits_for_remote(const ClaimRecord& other, const std::string& place);
  /// Starts the upload of the payload, if there is one.
  void end_remote_claim(std::optional<std::string_view> payload);

  const Cache* cache_;
  Wanted request_;
  Outages* outages_;
  RemoteSession* remote_;
  Outcome outcome_;
  std::string file_;
  std::optional<ClaimWatcher> watcher_;
  std::shared_ptr<const Claim> claim_;
  std::optional<RemoteWait> remote_wait_;
  /// The remote has an entry that we cannot use.
  bool replaces_remote_ = false;
  /// When its turn to build came.
  std::optional<os::Clock::time_point> turn_;
  /// Why there is no hit, if the cache directory has nothing to say but that the entry is absent.
  Miss earlier_miss_ = Miss::absent;
  std::uint64_t published_size_ = 0;
  bool outage_ = false;
};

}  // namespace kernkeep::inline v1::store
