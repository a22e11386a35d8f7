#include "kernkeep/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "cachekey/text.hpp"
#include "os/floating_point.hpp"
#include "resolve/explanation.hpp"
#include "resolve/modules.hpp"
#include "resolve/resolver.hpp"

namespace kernkeep::inline v1 {
namespace {

using store::Outcome;
using Kind = Outcome::Kind;

/// Carries the caller's own Error out of a batch, which would otherwise go on to the next request.
struct ProducerFailed : std::exception {
  explicit ProducerFailed(std::exception_ptr thrown) noexcept : error(std::move(thrown)) {}
  std::exception_ptr error;
};

/// Or throws the Error that the outcome amounts to.
std::string payload_of(const store::Cache& cache, const store::Wanted& wanted, Outcome outcome) {
  if (outcome.kind == Kind::failed) throw Error(*outcome.error);
  if (outcome.kind != Kind::missed) return std::move(outcome.payload);
  std::vector<std::string> causes = outcome.causes;
  if (outcome.was_absent()) {
    resolve::Neighbours others(cache.settings(), cache.tiers()->bundles.all());
    const auto nearest = find_nearest_entry(others, cache.space(), wanted.name, wanted.identity);
    if (nearest) std::ranges::move(nearest->describe("entry"), std::back_inserter(causes));
  }
  causes.emplace_back(
      "to cover it, run the program where it may compile and give that cache to `kernkeep "
      "precompile --from-cache`");
  throw Error(ErrorCode::not_cached,
              fmt::format("entry {} of {} is in no cache, and KERNKEEP_NO_COMPILE is set",
                          outcome.key.hex(), quote(wanted.name)),
              std::move(causes));
}

}  // namespace

struct Store::State {
  store::Wanted wanted(std::string_view name_space, std::string_view identity,
                       std::string_view name) const {
    return {.name = name.empty() ? name_space : name, .identity = identity, .waits = waits};
  }

  store::Cache cache(std::string_view name_space) const {
    return {tiers, store::Space::of_namespace(name_space)};
  }

  std::vector<std::string> get_or_create(
      std::string_view name_space, std::span<const store::Wanted> requests,
      const std::function<std::string(std::size_t)>& produce) const;

  void report(const store::Cache& entries, std::string_view name, const Outcome& outcome) const {
    if (counted) {
      entries.report(name, outcome);
    } else {
      entries.count({.miss = outcome.miss, .waited = outcome.waited, .faults = outcome.faults});
    }
  }

  std::shared_ptr<store::Tiers> tiers;
  bool counted = true;
  bool waits = true;
};

std::vector<std::string> Store::State::get_or_create(
    std::string_view name_space, std::span<const store::Wanted> requests,
    const std::function<std::string(std::size_t)>& produce) const {
  const os::DefaultFloatingPoint environment;
  const store::Cache entries = cache(name_space);
  const auto report_failure = [&](const store::Wanted& wanted) {
    report(entries, wanted.name, {.kind = Kind::failed, .key = Key::of(wanted.identity)});
  };
  const auto run_producer = [&](std::size_t i) {
    try {
      const os::HostFloatingPoint for_its_producer;
      return store::Product{produce(i)};
    } catch (const Error&) {
      report_failure(requests[i]);
      throw ProducerFailed(std::current_exception());
    } catch (...) {
      report_failure(requests[i]);
      throw;
    }
  };
  std::vector<Outcome> outcomes;
  try {
    outcomes = entries.get_or_create(requests, run_producer);
  } catch (const ProducerFailed& failed) {
    std::rethrow_exception(failed.error);
  }
  for (std::size_t i = 0; i < outcomes.size(); ++i) report(entries, requests[i].name, outcomes[i]);
  std::vector<std::string> payloads;
  payloads.reserve(outcomes.size());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    payloads.push_back(payload_of(entries, requests[i], std::move(outcomes[i])));
  }
  return payloads;
}

Store::Store(Settings settings)
    : state_(os::in_default_floating_point([&] {
        return std::make_shared<State>(State{std::make_shared<store::Tiers>(std::move(settings))});
      })) {}

Store::Store(const Runtime& runtime)
    : state_(std::make_shared<State>(State{runtime.resolver().tiers()})) {}

std::string Store::get_or_create(std::string_view name_space, std::string_view identity,
                                 const std::function<std::string()>& produce,
                                 std::string_view name) const {
  const store::Wanted wanted = state_->wanted(name_space, identity, name);
  auto payloads =
      state_->get_or_create(name_space, {&wanted, 1}, [&](std::size_t) { return produce(); });
  return std::move(payloads.front());
}

std::vector<std::string> Store::get_or_create(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce, std::string_view name) const {
  std::vector<store::Wanted> requests;
  requests.reserve(identities.size());
  for (const std::string& identity : identities)
    requests.push_back(state_->wanted(name_space, identity, name));
  return state_->get_or_create(name_space, requests, produce);
}

std::optional<std::string> Store::find(std::string_view name_space, std::string_view identity,
                                       std::string_view name) const {
  const os::DefaultFloatingPoint environment;
  const store::Cache cache = state_->cache(name_space);
  const store::Wanted wanted = state_->wanted(name_space, identity, name);
  Outcome outcome = cache.find(wanted);
  if (outcome.kind != Kind::hit) {
    cache.count(outcome);
    return std::nullopt;
  }
  state_->report(cache, wanted.name, outcome);
  return std::move(outcome.payload);
}

/// One entry, asked for in one call and supplied in a later one.
struct Store::Claim::State {
  State(Store::State its_owner, std::string_view name_space, const store::Wanted& wanted)
      : owner(std::move(its_owner)),
        cache(owner.cache(name_space)),
        name(wanted.name),
        identity(wanted.identity),
        reservation(cache, {.name = name, .identity = identity, .waits = wanted.waits}) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (given_up || !reservation.is_open()) return;
    const os::DefaultFloatingPoint environment;
    os::best_effort([&] {
      Outcome outcome = reservation.take_outcome();
      outcome.kind = Kind::failed;
      owner.report(cache, name, outcome);
    });
  }

  Store::State owner;
  store::Cache cache;
  std::string name;
  std::string identity;
  store::Cache::Reservation reservation;
  bool given_up = false;
};

std::variant<std::string, Store::Claim> Store::get_or_claim(std::string_view name_space,
                                                            std::string_view identity,
                                                            std::string_view name) const {
  const os::DefaultFloatingPoint environment;
  const store::Wanted wanted = state_->wanted(name_space, identity, name);
  auto state = std::make_unique<Claim::State>(*state_, name_space, wanted);
  if (state->reservation.is_open()) return Claim(std::move(state));
  Outcome outcome = state->reservation.take_outcome();
  state_->report(state->cache, wanted.name, outcome);
  return payload_of(state->cache, wanted, std::move(outcome));
}

void Store::discard(std::string_view name_space, std::string_view identity, std::string_view bytes,
                    std::string_view name) const {
  const os::DefaultFloatingPoint environment;
  state_->cache(name_space).discard(state_->wanted(name_space, identity, name), bytes);
}

void Store::note_uncached(std::string_view name_space, std::string_view name,
                          std::string_view reason, std::string_view detail) const {
  const os::DefaultFloatingPoint environment;
  state_->cache(name_space).report_uncached(name.empty() ? name_space : name, reason, detail);
}

Store Store::uncounted() const {
  Store copy = *this;
  copy.state_ = std::make_shared<State>(State{state_->tiers, false, state_->waits});
  return copy;
}

Store Store::without_waiting() const {
  Store copy = *this;
  copy.state_ = std::make_shared<State>(State{state_->tiers, state_->counted, false});
  return copy;
}

Store::Claim::Claim(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Store::Claim::Claim(Claim&& other) noexcept = default;
Store::Claim& Store::Claim::operator=(Claim&& other) noexcept = default;
Store::Claim::~Claim() = default;

std::optional<std::string> Store::Claim::put(std::string_view bytes,
                                             std::optional<std::chrono::nanoseconds> build_time) {
  if (!state_) throw bad_input("this claim has already been used");
  const os::DefaultFloatingPoint environment;
  const std::unique_ptr<State> state = std::move(state_);
  std::optional<std::string> first = state->reservation.publish(bytes, build_time);
  state->owner.report(state->cache, state->name, state->reservation.take_outcome());
  return first;
}

void Store::Claim::give_up(std::string_view reason, std::string_view detail) {
  if (!state_) return;
  const os::DefaultFloatingPoint environment;
  const std::unique_ptr<State> state = std::move(state_);
  state->given_up = true;
  state->cache.count(state->reservation.take_outcome());
  state->cache.report_uncached(state->name, reason, detail);
}

Kernel load(std::string_view object) {
  // An object that was linked with -ffast-math sets the modes of the thread that loads it.
  const os::DefaultFloatingPoint environment;
  return Kernel(resolve::load_foreign(object));
}

}  // namespace kernkeep::inline v1
