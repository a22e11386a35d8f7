#include "resolve/kernel_cache.hpp"

#include <fmt/core.h>

#include <utility>

#include "cachekey/identity.hpp"
#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/check.hpp"
#include "jit/compiler.hpp"
#include "jit/old_objects.hpp"
#include "jit/options.hpp"
#include "resolve/compilers.hpp"
#include "resolve/explanation.hpp"
#include "resolve/manifest_entry.hpp"
#include "resolve/outdated.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

using Kind = store::Outcome::Kind;

Recipe with_debug_information(Recipe recipe) {
  recipe.options.emplace_back(jit::debug_option);
  return recipe;
}

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Error not_cached(const Order& order, const store::Outcome& outcome) {
  std::vector<std::string> causes = outcome.causes;
  append(causes, advice_on_covering(*order.recipe));
  return {ErrorCode::not_cached,
          fmt::format("the kernel {} for {} (key {}) is in no cache, and {}",
                      quote(order.recipe->name), name_of(order.target), order.key.hex(),
                      jit::has_compiler() ? "compiling is switched off" : jit::missing_compiler()),
          causes};
}

Delivery deliver(const Order& order, store::Outcome outcome) {
  if (outcome.kind == Kind::missed) return not_cached(order, outcome);
  if (outcome.kind != Kind::failed) return std::move(outcome.payload);
  std::vector<std::string> causes = outcome.error->causes();
  append(causes, outcome.causes);
  return Error(outcome.error->code(), outcome.error->summary(), causes);
}

void warn_of_churn(const Identity& kernel, std::span<const Stored> relatives) {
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

KernelCache::KernelCache(Settings settings)
    : cache_(std::move(settings), space_of_other_kernels()),
      reductions_(cache_.tiers(), space_of_reductions()) {}

const store::Cache& KernelCache::cache_of(const Order& order) const {
  return is_reduction(*order.recipe) ? reductions_ : cache_;
}

bool KernelCache::may_compile() const noexcept {
  return !settings().no_compile && jit::has_compiler();
}

std::vector<Order> KernelCache::substitutes(const Order& order) const {
  std::vector<Order> orders;
  const auto add = [&](bool debug) {
    for (std::optional level = order.target; level; level = info_of(*level).base) {
      orders.emplace_back(*order.recipe, *level, debug);
    }
  };
  if (settings().debug) add(true);
  if (!settings().debug || !may_compile()) add(false);
  return orders;
}

store::Wanted KernelCache::wanted(const Order& order) const {
  const auto identities = [this, &order] {
    std::vector<std::string> found;
    for (Order& each : substitutes(order)) found.push_back(std::move(each.identity));
    return found;
  };
  const auto fault_in = [&order](std::string_view object) {
    return jit::old_fault_in(*order.recipe, object);
  };
  return {order.recipe->name, order.identity, identities, fault_in};
}

std::vector<Delivery> KernelCache::fetch(std::span<const Order* const> orders,
                                         const Schedule& schedule) const {
  std::vector<Delivery> deliveries(orders.size());
  for (const store::Cache* cache : {&cache_, &reductions_})
    fetch_from(*cache, orders, schedule, deliveries);
  return deliveries;
}

void KernelCache::fetch_from(const store::Cache& cache, std::span<const Order* const> orders,
                             const Schedule& schedule, std::span<Delivery> deliveries) const {
  std::vector<const Order*> valid;
  std::vector<store::Wanted> requests;
  std::vector<Delivery*> places;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    if (&cache_of(*orders[i]) != &cache) continue;
    try {
      jit::check_recipe(*orders[i]->recipe);
      valid.push_back(orders[i]);
      requests.push_back(wanted(*orders[i]));
      places.push_back(&deliveries[i]);
    } catch (const Error& error) {
      deliveries[i] = error;
    }
  }
  Compilers compilers(settings(), valid, schedule);
  std::vector<store::Outcome> outcomes =
      may_compile() ? cache.get_or_create(requests, compilers) : cache.find_all(requests);
  const std::vector<std::string> reasons = explain(valid, outcomes);
  for (std::size_t i = 0; i < valid.size(); ++i) {
    report(*valid[i], outcomes[i], reasons[i]);
    *places[i] = deliver(*valid[i], std::move(outcomes[i]));
  }
}

std::optional<std::string> KernelCache::find(const Order& order) const {
  store::Outcome outcome = cache_of(order).find(wanted(order));
  if (outcome.kind != Kind::hit) {
    cache_.count(outcome);
    return std::nullopt;
  }
  report(order, outcome, {});
  return std::move(outcome.payload);
}

void KernelCache::note_received(const Order& order) const {
  cache_.report(order.recipe->name,
                {.kind = Kind::hit, .key = order.key, .tier = store::Tier::mpi});
}

/// Adds to the causes of each miss, and gives what it differs in from the nearest kernel.
std::vector<std::string> KernelCache::explain(std::span<const Order* const> orders,
                                              std::span<store::Outcome> outcomes) const {
  // Listing every cache is worth its cost only for an explanation that someone will read: in the
  // log, or in the error for a miss. A sample is enough to notice a kernel that fills the cache.
  const bool will_be_read = tiers()->log.enabled() || !may_compile();
  std::optional<Inventory> inventory;
  std::vector<std::string> reasons(orders.size());
  for (std::size_t i = 0; i < orders.size(); ++i) {
    store::Outcome& outcome = outcomes[i];
    if (!outcome.was_absent()) continue;
    if (!inventory) {
      inventory = will_be_read
                      ? Inventory(settings(), tiers()->bundles.all())
                      : Inventory::sample(settings().cache_dir, cache_of(*orders[i]).space());
    }
    const Identity kernel = *decode_identity(orders[i]->identity);
    const std::vector<Stored> relatives = inventory->relatives(kernel.recipe.name);
    const auto nearest = will_be_read ? find_nearest(kernel, relatives) : std::nullopt;
    if (nearest) reasons[i] = nearest->reason();
    if (outcome.kind == Kind::produced) warn_of_churn(kernel, relatives);
    if (outcome.kind != Kind::missed) continue;
    if (nearest) append(outcome.causes, nearest->describe());
    // An earlier release may have given a reduction another name, so that it is no relative.
    if (carried_entry(kernel.recipe) && !tiers()->bundles.all().empty() &&
        !(nearest && nearest->is_of_another_abi())) {
      outcome.causes.emplace_back(
          "if an earlier release made the bundle, run `kernkeep precompile OLD.kkb -o NEW.kkb`");
    }
  }
  return reasons;
}

void KernelCache::report(const Order& order, const store::Outcome& outcome,
                         std::string_view reason) const {
  const bool bundled = outcome.kind == Kind::hit && outcome.tier == store::Tier::bundle;
  // The error for a miss says the same.
  if (!bundled && outcome.kind != Kind::missed && outcome.faults.empty()) {
    warn_of_outdated(tiers()->bundles.all(), *order.recipe);
  }
  const bool shows_level = bundled && tiers()->log.enabled();
  const Target target = shows_level ? substitutes(order)[outcome.substitute].target : order.target;
  cache_.report(order.recipe->name, outcome, name_of(target), reason);
}

}  // namespace kernkeep::inline v1::resolve
