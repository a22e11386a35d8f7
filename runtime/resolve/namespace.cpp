#include "resolve/namespace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "cachekey/spelling.hpp"
#include "os/floating_point.hpp"
#include "resolve/resolver.hpp"
#include "resolve/stored_entries.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

using store::Outcome;
using Kind = Outcome::Kind;

/// Carries the caller's own Error out of a batch, which would otherwise go on to the next request.
struct ProducerFailed : std::exception {
  explicit ProducerFailed(std::exception_ptr thrown) noexcept : error(std::move(thrown)) {}
  std::exception_ptr error;
};

bool was_only_read(const Outcome& outcome) { return outcome.kind == Kind::hit && !outcome.waited; }

}  // namespace

Namespace::Namespace(const Settings& settings, std::string_view name)
    : name_(name),
      space_(store::Space::of_namespace(name)),
      cache_(settings, space_),
      own_bundles_(std::in_place, cache_.settings().path) {}

Namespace::Namespace(const Runtime& runtime, std::string_view name)
    : name_(name),
      space_(store::Space::of_namespace(name)),
      cache_(runtime.resolver().tiers().store_settings(), space_),
      runtime_(runtime) {}

const Bundles& Namespace::bundles() const noexcept {
  return runtime_ ? runtime_->resolver().tiers().bundles() : *own_bundles_;
}

Counters& Namespace::counters() const noexcept {
  return runtime_ ? runtime_->resolver().tiers().counters() : own_counters_;
}

std::optional<std::string> Namespace::find(std::string_view identity) const {
  const auto start = os::Clock::now();
  Outcome outcome = search_bundles(identity);
  if (outcome.kind != Kind::hit) outcome.continue_with(cache_.find({name_, identity}));
  if (outcome.kind != Kind::hit) {
    counters().count(outcome, {});
    return std::nullopt;
  }
  Counters::add(counters().load_nanoseconds, os::Clock::now() - start);
  log_and_count(outcome);
  return std::move(outcome.payload);
}

std::vector<std::string> Namespace::get_or_create(
    std::span<const std::string_view> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  const auto start = os::Clock::now();
  std::vector<Outcome> outcomes;
  std::vector<std::size_t> unbundled;
  std::vector<store::Request> requests;
  for (const std::string_view identity : identities) {
    if (outcomes.emplace_back(search_bundles(identity)).kind == Kind::hit) continue;
    unbundled.push_back(outcomes.size() - 1);
    requests.push_back({name_, identity});
  }

  std::vector<os::Clock::duration> compile_times(identities.size());
  std::vector<Outcome> cached = search_cache(requests, [&](std::size_t i) {
    const auto compile_start = os::Clock::now();
    std::string payload = produce(unbundled[i]);
    compile_times[unbundled[i]] = os::Clock::now() - compile_start;
    return payload;
  });
  for (std::size_t i = 0; i < cached.size(); ++i) {
    outcomes[unbundled[i]].continue_with(std::move(cached[i]));
  }
  if (std::ranges::all_of(outcomes, was_only_read)) {
    Counters::add(counters().load_nanoseconds, os::Clock::now() - start);
  }

  for (std::size_t i = 0; i < outcomes.size(); ++i) log_and_count(outcomes[i], compile_times[i]);
  std::vector<std::string> payloads;
  payloads.reserve(outcomes.size());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    payloads.push_back(payload_of(identities[i], std::move(outcomes[i])));
  }
  return payloads;
}

void Namespace::note_hit(std::string_view identity, std::string_view tier) const {
  ++counters().hits;
  cache_.log().record("hit", name_, Key::of(identity), {{"tier", tier}});
}

Outcome Namespace::search_bundles(std::string_view identity) const {
  const auto as_bundled = [&] {
    return std::vector{store::NamespacedIdentity{space_, std::string(identity)}.encode()};
  };
  return bundles().find(as_bundled, cache_.log(), name_, Key::of(identity)).outcome;
}

std::vector<Outcome> Namespace::search_cache(
    std::span<const store::Request> requests,
    const std::function<std::string(std::size_t)>& produce) const {
  if (cache_.settings().no_compile) {
    std::vector<Outcome> outcomes;
    for (const store::Request& request : requests) outcomes.push_back(cache_.find(request));
    return outcomes;
  }
  const auto log_failure = [&](std::size_t index) {
    log_and_count({.kind = Kind::failed, .key = Key::of(requests[index].identity)});
  };
  try {
    return cache_.get_or_create(requests, [&](std::size_t index) {
      try {
        const os::HostFloatingPoint for_its_producer;
        return store::Product{produce(index)};
      } catch (const Error&) {
        log_failure(index);
        throw ProducerFailed(std::current_exception());
      } catch (...) {
        log_failure(index);
        throw;
      }
    });
  } catch (const ProducerFailed& failed) {
    std::rethrow_exception(failed.error);
  }
}

void Namespace::log_and_count(const Outcome& outcome, os::Clock::duration compile_time) const {
  counters().count(outcome, compile_time);
  const os::EventLog& log = cache_.log();
  if (outcome.kind == Kind::hit) {
    log.record("hit", name_, outcome.key, {{"tier", name_of(outcome.tier)}});
  } else if (outcome.kind == Kind::produced) {
    log.record("compile", name_, outcome.key,
               {{"reason", name_of(outcome.miss)}, {"seconds", os::to_seconds(compile_time)}});
  } else {
    log.record(outcome.kind == Kind::missed ? "miss" : "failure", name_, outcome.key,
               {{"reason", name_of(outcome.miss)}});
  }
}

std::string Namespace::payload_of(std::string_view identity, Outcome outcome) const {
  if (outcome.kind == Kind::failed) throw Error(*outcome.error);
  if (outcome.kind != Kind::missed) return std::move(outcome.payload);
  std::vector<std::string> causes = std::move(outcome.causes);
  if (outcome.miss == store::Miss::no_cache) causes.emplace_back("there is no cache directory");
  // A file system that has just failed is not asked more: each call may cost a time-out.
  if (is_plain_absence(outcome.miss) && outcome.faults.empty()) {
    const auto others = entries_of(space_, cache_.settings(), bundles().all());
    if (const auto nearest = find_nearest_entry(identity, others)) {
      std::ranges::move(nearest->describe("entry"), std::back_inserter(causes));
    }
  }
  causes.emplace_back(
      "to cover it, run the program where it may compile and give that cache to `kernkeep "
      "precompile --from-cache`");
  throw Error(ErrorCode::not_cached,
              fmt::format("entry {} of {} is in no cache, and KERNKEEP_NO_COMPILE is set",
                          outcome.key.hex(), quote(name_)),
              std::move(causes));
}

Namespace::Request::~Request() {
  if (!reservation_) return;
  const os::DefaultFloatingPoint environment;
  os::best_effort([&] {
    end_reservation();
    outcome_.kind = Kind::failed;
    namespace_.log_and_count(outcome_);
  });
}

std::optional<std::string> Namespace::Request::get_or_claim() {
  const auto start = os::Clock::now();
  const store::Cache& cache = namespace_.cache_;
  const store::Request request{namespace_.name_, identity_};
  outcome_ = namespace_.search_bundles(identity_);
  if (outcome_.kind != Kind::hit && cache.settings().no_compile) {
    outcome_.continue_with(cache.find(request));
  } else if (outcome_.kind != Kind::hit) {
    if (reservation_.emplace(cache, request).is_open()) {
      claimed_ = os::Clock::now();
      return std::nullopt;
    }
    end_reservation();
  }
  if (was_only_read(outcome_)) {
    Counters::add(namespace_.counters().load_nanoseconds, os::Clock::now() - start);
  }
  namespace_.log_and_count(outcome_);
  return namespace_.payload_of(identity_, std::move(outcome_));
}

std::optional<std::string> Namespace::Request::put(std::string_view payload) {
  const auto compile_time = os::Clock::now() - claimed_;
  std::optional<std::string> first = reservation_->publish(payload);
  end_reservation();
  namespace_.log_and_count(outcome_, compile_time);
  return first;
}

void Namespace::Request::end_reservation() {
  outcome_.continue_with(reservation_->take_outcome());
  reservation_.reset();
}

}  // namespace kernkeep::inline v1::resolve
