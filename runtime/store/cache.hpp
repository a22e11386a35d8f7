#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/settings.hpp"
#include "os/log.hpp"
#include "store/directory.hpp"
#include "store/names.hpp"
#include "store/outcome.hpp"
#include "store/timing.hpp"

namespace kernkeep::inline v1::store {

struct Request {
  /// For people: it starts the file's name, and is the `kernel` of events.
  std::string_view name;
  /// Everything that shapes the payload. The key is its hash.
  std::string_view identity;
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

/// One Space in every tier that the settings name. Constructing it touches nothing. Thread-safe,
/// free of locks, and usable in the child of a fork.
///
/// A fault of the cache never fails a call. It is logged as a `fault` event and warned of once, and
/// a wait is logged as a `wait` event; `hit` and `compile` events are the caller's to log.
class Cache {
 public:
  Cache(Settings settings, const Space& space, Timing timing = {});

  /// A hit or a miss. Creates nothing and waits for no one.
  Outcome find(const Request& request) const;

  /// An Outcome for each request, in order, calling `produce` only for those that no one else
  /// supplies in time. An Error from `produce` becomes that request's Outcome, and the others go
  /// on. Any other exception ends the batch, as does ErrorCode::interrupted, from `produce` or from
  /// a wait; what was published stays. A producer that asks for its own entry gets a failed
  /// Outcome.
  std::vector<Outcome> get_or_create(std::span<const Request> requests,
                                     const Producer& produce) const;
  Outcome get_or_create(const Request& request, const Producer& produce) const;

  const Settings& settings() const noexcept { return settings_; }
  const os::EventLog& log() const noexcept { return log_; }

 private:
  class Batch;
  class Job;

  Settings settings_;
  Space space_;
  Timing timing_;
  os::EventLog log_;
  std::deque<Directory> read_only_;
  std::optional<Directory> writable_;
};

}  // namespace kernkeep::inline v1::store
