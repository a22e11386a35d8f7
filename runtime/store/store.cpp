#include "kernkeep/store.hpp"

#include <fmt/core.h>

#include <exception>
#include <utility>

#include "cachekey/spelling.hpp"
#include "os/floating_point.hpp"
#include "os/settings.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1 {
namespace {

using store::Cache;
using store::Outcome;
using store::Request;

/// Carries the caller's own Error out of a batch, which would otherwise go on to the next request.
struct ProducerFailed : std::exception {
  explicit ProducerFailed(std::exception_ptr thrown) noexcept : error(std::move(thrown)) {}
  std::exception_ptr error;
};

/// Logs an outcome and returns its bytes, or throws the Error that it amounts to.
std::string payload_of(const Cache& cache, std::string_view name_space, Outcome outcome) {
  switch (outcome.kind) {
    case Outcome::Kind::hit:
      cache.log().record("hit", name_space, outcome.key, {{"tier", name_of(outcome.tier)}});
      break;
    case Outcome::Kind::produced:
      cache.log().record("compile", name_space, outcome.key, {{"reason", name_of(outcome.miss)}});
      break;
    case Outcome::Kind::failed:
      throw Error(*outcome.error);
    case Outcome::Kind::missed:
      throw Error(ErrorCode::not_cached,
                  fmt::format("entry {} of {} is in no cache, and KERNKEEP_NO_COMPILE is set",
                              outcome.key.hex(), quote(name_space)),
                  std::move(outcome.causes));
  }
  return std::move(outcome.payload);
}

std::vector<Outcome> find_or_produce(const Cache& cache, std::span<const Request> requests,
                                     const std::function<std::string(std::size_t)>& produce) {
  if (cache.settings().no_compile) {
    std::vector<Outcome> outcomes;
    for (const Request& request : requests) outcomes.push_back(cache.find(request));
    return outcomes;
  }
  try {
    return cache.get_or_create(requests, [&](std::size_t index) {
      try {
        const os::HostFloatingPoint for_its_producer;
        return store::Product{produce(index)};
      } catch (const Error&) {
        throw ProducerFailed(std::current_exception());
      }
    });
  } catch (const ProducerFailed& failed) {
    std::rethrow_exception(failed.error);
  }
}

}  // namespace

Store::Store(Settings settings)
    : settings_(os::in_default_floating_point(
          [&] { return os::with_absolute_paths(std::move(settings)); })) {}

std::string Store::get_or_create(std::string_view name_space, std::string_view identity,
                                 const std::function<std::string()>& produce) const {
  const os::DefaultFloatingPoint environment;
  const Cache cache(settings_, store::Space::of_namespace(name_space));
  const Request request{name_space, identity};
  auto outcomes = find_or_produce(cache, {&request, 1}, [&](std::size_t) { return produce(); });
  return payload_of(cache, name_space, std::move(outcomes.front()));
}

std::vector<std::string> Store::get_or_create(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  const os::DefaultFloatingPoint environment;
  const Cache cache(settings_, store::Space::of_namespace(name_space));
  std::vector<Request> requests;
  requests.reserve(identities.size());
  for (const std::string& identity : identities) requests.push_back({name_space, identity});
  std::vector<std::string> payloads;
  for (Outcome& outcome : find_or_produce(cache, requests, produce)) {
    payloads.push_back(payload_of(cache, name_space, std::move(outcome)));
  }
  return payloads;
}

std::optional<std::string> Store::find(std::string_view name_space,
                                       std::string_view identity) const {
  const os::DefaultFloatingPoint environment;
  const Cache cache(settings_, store::Space::of_namespace(name_space));
  Outcome outcome = cache.find({name_space, identity});
  if (outcome.kind != Outcome::Kind::hit) return std::nullopt;
  return payload_of(cache, name_space, std::move(outcome));
}

}  // namespace kernkeep::inline v1
