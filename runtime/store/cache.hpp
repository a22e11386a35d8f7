#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/directory.hpp"
#include "store/names.hpp"
#include "store/outcome.hpp"
#include "store/tiers.hpp"

namespace kernkeep::inline v1::store {

/// An entry that is asked for.
struct Wanted {
  /// For people: it starts the file's name, and is the `kernel` of events.
  std::string_view name;
  /// Everything that shapes the payload. The key is its hash.
  std::string_view identity;
  /// The identities that a bundle may answer with, best first. By default, only this entry's.
  std::function<std::vector<std::string>()> substitutes{};
  /// What an earlier release got wrong in a bundle's payload, which is then passed over; or empty.
  std::function<std::string_view(std::string_view payload)> fault_in{};
  /// False to build at once what another is building.
  bool waits = true;
};

struct Product {
  std::string payload;
  /// False for a payload that this process may use but no other must get.
  bool publish = true;
};

/// Makes the payload of the request at this position. It runs on the calling thread, for one
/// request at a time and at most once for each, so it can keep one compiler process for a whole
/// batch. It may ask any Cache for other entries.
using Producer = std::function<Product(std::size_t index)>;

/// Makes payloads elsewhere than on the calling thread, and so several at once. A build that has
/// started must end by itself, whatever any Cache does meanwhile.
class Builders {
 public:
  Builders() = default;
  Builders(const Builders&) = delete;
  Builders& operator=(const Builders&) = delete;
  virtual ~Builders() = default;

  /// Whether another build can start. True if none is under way.
  virtual bool has_room() = 0;
  virtual void start(std::size_t index) = 0;
  /// Waits for any build to end, and gives the position of its request.
  virtual std::size_t wait() = 0;
  /// What that build has made. It throws as a Producer does.
  virtual Product take(std::size_t index) = 0;
};

/// One Space in every tier. All kernels and entries are looked up by this one path: bundles, the
/// directories of `Settings::path`, the cache directory, the remotes, and the caller's builder.
/// Constructing it touches nothing. Thread-safe, free of locks, and usable in the child of a fork.
///
/// A fault of the cache never fails a call. It is logged as a `fault` event and warned of once, and
/// a wait is logged as a `wait` event. The caller passes each Outcome to `report`.
class Cache {
 public:
  class Reservation;

  Cache(std::shared_ptr<Tiers> tiers, const Space& space);
  /// With tiers of its own.
  Cache(Settings settings, const Space& space, const std::optional<Timing>& timing = {});

  /// A hit or a miss. Waits for no one, and creates nothing but a copy of a remote's entry.
  Outcome find(const Wanted& request) const;
  std::vector<Outcome> find_all(std::span<const Wanted> requests) const;

  /// An Outcome for each request, in order, calling `produce` only for those that no one else
  /// supplies in time. An Error from `produce` becomes that request's Outcome, and the others go
  /// on. Any other exception ends the batch, as does ErrorCode::interrupted, from `produce` or from
  /// a wait; what was published stays. A producer that asks for its own entry gets a failed
  /// Outcome. Under `Settings::no_compile` this is `find_all`.
  std::vector<Outcome> get_or_create(std::span<const Wanted> requests,
                                     const Producer& produce) const;
  Outcome get_or_create(const Wanted& request, const Producer& produce) const;
  /// The same, with as many builds under way as there is room for.
  std::vector<Outcome> get_or_create(std::span<const Wanted> requests, Builders& builders) const;

  /// Removes the entry if it has this payload, and passes over that in every tier from now on.
  void discard(const Wanted& request, std::string_view payload) const;

  /// Adds to the statistics of the runtime and to those of the cache directory.
  void count(const Outcome& outcome) const noexcept;
  /// Logs and counts what became of the entry `name`. A `reason` replaces that of the Outcome.
  void report(std::string_view name, const Outcome& outcome, std::string_view target = {},
              std::string_view reason = {}) const;
  void report_uncached(std::string_view name, std::string_view reason,
                       std::string_view detail) const;

  const Settings& settings() const noexcept { return tiers_->settings; }
  const std::shared_ptr<Tiers>& tiers() const noexcept { return tiers_; }
  const Space& space() const noexcept { return space_; }

 private:
  class Batch;
  class Job;

  Key discard_mark(const Key& key, std::string_view payload) const noexcept;
  bool is_discarded(const Key& key, std::string_view payload) const noexcept;
  std::string namespace_in_log() const;

  std::shared_ptr<Tiers> tiers_;
  Space space_;
  std::deque<Directory> read_only_;
  std::optional<Directory> writable_;
};

/// `get_or_create` in two calls, for a builder that is not a function. It may move between threads.
/// A thread does not wait for a claim that it took itself.
class Cache::Reservation {
 public:
  /// Waits for the entry, or for the turn to build it. The cache and the texts of the request must
  /// outlive it. Throws Error if it is interrupted.
  Reservation(const Cache& cache, const Wanted& request);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  /// Releases the claim.
  ~Reservation();

  /// Whether the entry is still to be built.
  bool is_open() const noexcept;
  /// Stores the entry and releases the claim. Gives the payload of anyone who was first.
  std::optional<std::string> publish(std::string_view payload,
                                     std::optional<os::Clock::duration> build_time = {});
  Outcome take_outcome();

 private:
  std::unique_ptr<Batch> batch_;
};

}  // namespace kernkeep::inline v1::store
