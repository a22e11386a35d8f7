#include "resolve/tiers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cachekey/identity.hpp"
#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/check.hpp"
#include "jit/compiler.hpp"
#include "jit/options.hpp"
#include "resolve/compilers.hpp"
#include "resolve/explanation.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

using Kind = store::Outcome::Kind;

Recipe with_debug_information(Recipe recipe) {
  recipe.options.emplace_back(jit::debug_option);
  return recipe;
}

Settings with_no_compile_if_no_compiler(Settings settings) {
  settings.no_compile = settings.no_compile || !jit::has_compiler();
  return settings;
}

/// What a bundle may answer with, best first.
std::vector<std::string> acceptable_identities(const Order& order, const Settings& settings) {
  std::vector<std::string> identities;
  const auto add = [&](bool debug) {
    for (std::optional level = order.target; level; level = info_of(*level).base) {
      identities.push_back(Order(*order.recipe, *level, debug).identity);
    }
  };
  if (settings.debug) add(true);
  if (!settings.debug || settings.no_compile) add(false);
  return identities;
}

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Error not_cached(const Order& order, const store::Outcome& outcome) {
  std::vector<std::string> causes = outcome.causes;
  if (outcome.miss == store::Miss::no_cache) causes.emplace_back("there is no cache directory");
  append(causes, advice_on_covering(*order.recipe));
  return {ErrorCode::not_cached,
          fmt::format("the kernel {} for {} (key {}) is in no cache, and {}",
                      quote(order.recipe->name), name_of(order.target), order.key.hex(),
                      jit::has_compiler() ? "compiling is switched off"
                                          : "this kernkeep was built without a compiler"),
          causes};
}

Delivery deliver(const Order& order, store::Outcome outcome) {
  if (outcome.kind == Kind::missed) return not_cached(order, outcome);
  if (outcome.kind != Kind::failed) return std::move(outcome.payload);
  std::vector<std::string> causes = outcome.error->causes();
  append(causes, outcome.causes);
  return Error(outcome.error->code(), outcome.error->summary(), causes);
}

void warn_of_churn(const Identity& kernel, std::span<const StoredKernel> relatives) {
  const auto churn = find_churn(kernel, relatives);
  if (!churn) return;
  os::warn_once(
      "churn " + family_of(kernel.recipe.name),
      fmt::format("the kernel {} keeps getting a new key, so it is compiled every time: {}",
                  quote(kernel.recipe.name), churn->change.describe()));
}

}  // namespace

Order::Order(const Recipe& its_recipe, Target its_target, bool debug)
    : recipe(&its_recipe),
      target(its_target),
      identity(debug ? encode_identity(with_debug_information(its_recipe), target)
                     : encode_identity(its_recipe, target)),
      key(Key::of(identity)) {}

struct Tiers::Attempt {
  store::Outcome outcome;
  /// The level of a hit in a bundle.
  std::optional<Target> bundled{};
  std::optional<Nearest> nearest{};
  os::Clock::duration compile_time{};
};

Tiers::Tiers(Settings settings, Counters& counters)
    : no_compile_as_given_(settings.no_compile),
      cache_(with_no_compile_if_no_compiler(std::move(settings)), own_space()),
      bundles_(cache_.settings().path),
      counters_(&counters) {}

Settings Tiers::store_settings() const {
  Settings given = settings();
  given.no_compile = no_compile_as_given_;
  return given;
}

std::vector<Delivery> Tiers::fetch(std::span<const Order* const> orders) const {
  std::vector<Delivery> deliveries(orders.size());
  std::vector<const Order*> open;
  std::vector<Delivery*> places;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    try {
      jit::check_recipe(*orders[i]->recipe);
      open.push_back(orders[i]);
      places.push_back(&deliveries[i]);
    } catch (const Error& error) {
      deliveries[i] = error;
    }
  }
  std::vector<Attempt> attempts = find_or_compile(open);
  explain(open, attempts);
  for (std::size_t i = 0; i < open.size(); ++i) {
    log_and_count(*open[i], attempts[i]);
    *places[i] = deliver(*open[i], std::move(attempts[i].outcome));
  }
  return deliveries;
}

std::optional<std::string> Tiers::find(const Order& order) const {
  const auto start = os::Clock::now();
  Attempt attempt = search_bundles(order);
  if (!attempt.bundled)
    attempt.outcome.continue_with(cache_.find({order.recipe->name, order.identity}));
  if (attempt.outcome.kind != Kind::hit) {
    counters_->faults += attempt.outcome.faults.size();
    return std::nullopt;
  }
  Counters::add(counters_->load_nanoseconds, os::Clock::now() - start);
  log_and_count(order, attempt);
  return std::move(attempt.outcome.payload);
}

Tiers::Attempt Tiers::search_bundles(const Order& order) const {
  std::vector<std::string> identities;
  Bundles::Search search =
      bundles_.find([&] { return identities = acceptable_identities(order, settings()); }, log(),
                    order.recipe->name, order.key);
  Attempt attempt{std::move(search.outcome)};
  if (attempt.outcome.kind == Kind::hit) {
    attempt.bundled = decode_identity(identities[search.position])->target;
  }
  return attempt;
}

std::vector<Tiers::Attempt> Tiers::find_or_compile(std::span<const Order* const> orders) const {
  const auto start = os::Clock::now();
  std::vector<Attempt> attempts;
  std::vector<std::size_t> unbundled;
  std::vector<const Order*> unbundled_orders;
  std::vector<store::Request> requests;
  for (const Order* order : orders) {
    if (attempts.emplace_back(search_bundles(*order)).bundled) continue;
    unbundled.push_back(attempts.size() - 1);
    unbundled_orders.push_back(order);
    requests.push_back({order->recipe->name, order->identity});
  }

  std::vector<store::Outcome> outcomes;
  if (settings().no_compile) {
    for (const store::Request& request : requests) outcomes.push_back(cache_.find(request));
  } else {
    Compilers compilers(settings(), unbundled_orders);
    outcomes = cache_.get_or_create(requests, compilers);
    for (std::size_t i = 0; i < unbundled.size(); ++i) {
      attempts[unbundled[i]].compile_time = compilers.time_of(i);
    }
  }

  bool only_read = true;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    only_read = only_read && outcomes[i].kind == Kind::hit && !outcomes[i].waited;
    attempts[unbundled[i]].outcome.continue_with(std::move(outcomes[i]));
  }
  if (only_read) Counters::add(counters_->load_nanoseconds, os::Clock::now() - start);
  return attempts;
}

void Tiers::explain(std::span<const Order* const> orders, std::span<Attempt> attempts) const {
  // Listing every cache is worth its cost only for an explanation that someone will read: in the
  // log, or in the error for a miss. A sample is enough to notice a kernel that fills the cache.
  const bool will_be_read = log().enabled() || settings().no_compile;
  std::optional<Inventory> inventory;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    store::Outcome& outcome = attempts[i].outcome;
    // A file system that has just failed is not asked more: each call may cost a time-out.
    if (outcome.kind == Kind::hit || !is_plain_absence(outcome.miss) || !outcome.faults.empty()) {
      continue;
    }
    if (!inventory) {
      inventory = will_be_read ? Inventory(settings(), bundles_.all())
                               : Inventory::sample(settings().cache_dir, own_space());
    }
    const Identity wanted = *decode_identity(orders[i]->identity);
    const std::vector<StoredKernel> relatives = inventory->relatives(wanted.recipe.name);
    if (will_be_read) attempts[i].nearest = find_nearest(wanted, relatives);
    if (outcome.kind == Kind::produced) warn_of_churn(wanted, relatives);
    if (outcome.kind == Kind::missed && attempts[i].nearest) {
      append(outcome.causes, attempts[i].nearest->describe());
    }
    // An earlier release may have given a reduction another name, so that it is no relative.
    if (outcome.kind == Kind::missed && carried_entry(wanted.recipe) && !bundles_.all().empty() &&
        !(attempts[i].nearest && attempts[i].nearest->is_of_another_abi())) {
      outcome.causes.emplace_back(
          "if an earlier release made the bundle, run `kernkeep precompile OLD.kkb -o NEW.kkb`");
    }
  }
}

void Tiers::log_and_count(const Order& order, const Attempt& attempt) const {
  const store::Outcome& outcome = attempt.outcome;
  const std::string_view name = order.recipe->name;
  const std::string reason =
      attempt.nearest ? attempt.nearest->reason() : std::string(name_of(outcome.miss));
  counters_->count(outcome, attempt.compile_time);
  if (outcome.kind == Kind::hit) {
    log().record("hit", name, order.key,
                 {{"tier", name_of(outcome.tier)},
                  {"target", name_of(attempt.bundled.value_or(order.target))}});
  } else if (outcome.kind == Kind::produced) {
    log().record("compile", name, order.key,
                 {{"reason", reason},
                  {"target", name_of(order.target)},
                  {"seconds", os::to_seconds(attempt.compile_time)}});
  } else {
    log().record(outcome.kind == Kind::missed ? "miss" : "failure", name, order.key,
                 {{"reason", reason}});
  }
}

}  // namespace kernkeep::inline v1::resolve
