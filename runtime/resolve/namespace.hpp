#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/runtime.hpp"
#include "resolve/bundles.hpp"
#include "resolve/counters.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::resolve {

/// One namespace of the Store in every tier: bundles, the directories of `Settings::path`, the
/// cache directory. It is to other compilers what Tiers is to ours, and logs and counts likewise.
/// Constructing it touches nothing. Thread-safe and free of locks.
class Namespace {
 public:
  class Request;

  Namespace(const Settings& settings, std::string_view name);
  /// With the bundles that were added to `runtime`, and counting in its statistics.
  Namespace(const Runtime& runtime, std::string_view name);

  /// These do what Store's functions of the same names do.
  std::optional<std::string> find(std::string_view identity) const;
  std::vector<std::string> get_or_create(
      std::span<const std::string_view> identities,
      const std::function<std::string(std::size_t)>& produce) const;

  /// Logs and counts an entry that came some other way, such as from another rank.
  void note_hit(std::string_view identity, std::string_view tier) const;

 private:
  store::Outcome search_bundles(std::string_view identity) const;
  std::vector<store::Outcome> search_cache(
      std::span<const store::Request> requests,
      const std::function<std::string(std::size_t)>& produce) const;
  void log_and_count(const store::Outcome& outcome, os::Clock::duration compile_time = {}) const;
  /// Or throws the Error that the outcome amounts to.
  std::string payload_of(std::string_view identity, store::Outcome outcome) const;

  const Bundles& bundles() const noexcept;
  Counters& counters() const noexcept;

  std::string name_;
  store::Space space_;
  store::Cache cache_;
  std::optional<Runtime> runtime_;
  /// These two serve where there is no Runtime.
  std::optional<Bundles> own_bundles_;
  mutable Counters own_counters_;
};

/// One entry, asked for in one call and supplied in a later one. For one thread at a time.
class Namespace::Request {
 public:
  /// Takes the arguments of a Namespace, and touches nothing.
  Request(const auto& source, std::string_view name, std::string_view identity)
      : namespace_(source, name), identity_(identity) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  /// Releases any claim, which is logged as a failure.
  ~Request();

  /// The payload, or else nothing and the turn to build it. Throws as `get_or_create` does.
  std::optional<std::string> get_or_claim();
  /// Ends that turn. Gives the payload of anyone who was first.
  std::optional<std::string> put(std::string_view payload);

 private:
  void end_reservation();

  Namespace namespace_;
  std::string identity_;
  store::Outcome outcome_;
  std::optional<store::Cache::Reservation> reservation_;
  os::Clock::time_point claimed_;
};

}  // namespace kernkeep::inline v1::resolve
