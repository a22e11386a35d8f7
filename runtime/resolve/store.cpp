#include "kernkeep/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "cachekey/spelling.hpp"
#include "os/floating_point.hpp"
#include "resolve/modules.hpp"
#include "resolve/resolver.hpp"
#include "resolve/stored_entries.hpp"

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
    const auto others =
        resolve::entries_of(cache.space(), cache.settings(), cache.tiers()->bundles.all());
    if (const auto nearest = resolve::find_nearest_entry(wanted.identity, others)) {
      std::ranges::move(nearest->describe("entry"), std::back_inserter(causes));
    }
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
  store::Cache cache(std::string_view name_space) const {
    return {tiers, store::Space::of_namespace(name_space)};
  }

  std::vector<std::string> get_or_create(
      std::string_view name_space, std::span<const store::Wanted> requests,
      const std::function<std::string(std::size_t)>& produce) const;

  std::shared_ptr<store::Tiers> tiers;
};

std::vector<std::string> Store::State::get_or_create(
    std::string_view name_space, std::span<const store::Wanted> requests,
    const std::function<std::string(std::size_t)>& produce) const {
  const os::DefaultFloatingPoint environment;
  const store::Cache entries = cache(name_space);
  const auto report_failure = [&](const store::Wanted& wanted) {
    entries.report(wanted.name, {.kind = Kind::failed, .key = Key::of(wanted.identity)});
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
  for (std::size_t i = 0; i < outcomes.size(); ++i) entries.report(requests[i].name, outcomes[i]);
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
                                 const std::function<std::string()>& produce) const {
  const store::Wanted wanted{name_space, identity};
  auto payloads =
      state_->get_or_create(name_space, {&wanted, 1}, [&](std::size_t) { return produce(); });
  return std::move(payloads.front());
}

std::vector<std::string> Store::get_or_create(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  std::vector<store::Wanted> requests;
  requests.reserve(identities.size());
  for (const std::string& identity : identities) requests.push_back({name_space, identity});
  return state_->get_or_create(name_space, requests, produce);
}

std::optional<std::string> Store::find(std::string_view name_space,
                                       std::string_view identity) const {
  const os::DefaultFloatingPoint environment;
  const store::Cache cache = state_->cache(name_space);
  const store::Wanted wanted{name_space, identity};
  Outcome outcome = cache.find(wanted);
  if (outcome.kind != Kind::hit) {
    state_->tiers->counters.count(outcome);
    return std::nullopt;
  }
  cache.report(wanted.name, outcome);
  return std::move(outcome.payload);
}

/// One entry, asked for in one call and supplied in a later one.
struct Store::Claim::State {
  State(const Store::State& owner, std::string_view name_space, const store::Wanted& wanted)
      : cache(owner.cache(name_space)),
        name(wanted.name),
        identity(wanted.identity),
        reservation(cache, {name, identity}) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (!reservation.is_open()) return;
    const os::DefaultFloatingPoint environment;
    os::best_effort([&] {
      Outcome outcome = reservation.take_outcome();
      outcome.kind = Kind::failed;
      cache.report(name, outcome);
    });
  }

  store::Cache cache;
  std::string name;
  std::string identity;
  store::Cache::Reservation reservation;
};

std::variant<std::string, Store::Claim> Store::get_or_claim(std::string_view name_space,
                                                            std::string_view identity) const {
  const os::DefaultFloatingPoint environment;
  const store::Wanted wanted{name_space, identity};
  auto state = std::make_unique<Claim::State>(*state_, name_space, wanted);
  if (state->reservation.is_open()) return Claim(std::move(state));
  Outcome outcome = state->reservation.take_outcome();
  state->cache.report(wanted.name, outcome);
  return payload_of(state->cache, wanted, std::move(outcome));
}

Store::Claim::Claim(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Store::Claim::Claim(Claim&& other) noexcept = default;
Store::Claim& Store::Claim::operator=(Claim&& other) noexcept = default;
Store::Claim::~Claim() = default;

std::optional<std::string> Store::Claim::put(std::string_view bytes) {
  if (!state_) throw Error(ErrorCode::invalid_argument, "this claim has already been used");
  const os::DefaultFloatingPoint environment;
  const std::unique_ptr<State> state = std::move(state_);
  std::optional<std::string> first = state->reservation.publish(bytes);
  state->cache.report(state->name, state->reservation.take_outcome());
  return first;
}

Kernel load(std::string_view object) {
  // An object that was linked with -ffast-math sets the modes of the thread that loads it.
  const os::DefaultFloatingPoint environment;
  return Kernel(resolve::load_foreign(object));
}

}  // namespace kernkeep::inline v1
