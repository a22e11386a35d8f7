#include "resolve/tiers.hpp"

#include <fmt/core.h>

#include <utility>

#include "cachekey/identity.hpp"
#include "cachekey/spelling.hpp"
#include "jit/check.hpp"
#include "jit/compiler.hpp"
#include "jit/options.hpp"
#include "jit/toolchain.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

using Kind = store::Outcome::Kind;

Recipe with_debug_information(Recipe recipe) {
  recipe.options.emplace_back(jit::debug_option);
  return recipe;
}

store::Product compile(jit::Compiler& compiler, const Order& order) {
  jit::Object object = compiler.compile(order.recipe->name, order.identity);
  const bool ours = object.toolchain == jit::toolchain_identity();
  if (!ours) {
    os::warn_once("toolchain",
                  fmt::format("the compiler is {} but the library expects {}, so kernels are not "
                              "cached; install both from one build",
                              quote(object.toolchain), quote(jit::toolchain_identity())));
  }
  return {std::move(object.bytes), ours};
}

Error not_cached(const Order& order, const store::Outcome& outcome) {
  std::vector<std::string> causes = outcome.causes;
  if (outcome.miss == store::Miss::no_cache) causes.emplace_back("there is no cache directory");
  return {ErrorCode::not_cached,
          fmt::format("the kernel {} for {} (key {}) is in no cache, and compiling is switched off",
                      quote(order.recipe->name), name_of(order.target), order.key.hex()),
          causes};
}

Delivery deliver(const Order& order, store::Outcome outcome) {
  if (outcome.kind == Kind::missed) return not_cached(order, outcome);
  if (outcome.kind != Kind::failed) return std::move(outcome.payload);
  std::vector<std::string> causes = outcome.error->causes();
  causes.insert(causes.end(), outcome.causes.begin(), outcome.causes.end());
  return Error(outcome.error->code(), outcome.error->summary(), causes);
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
  os::Clock::duration compile_time{};
};

Tiers::Tiers(Settings settings, Tally& tally)
    : cache_(std::move(settings), store::Space::of_kernels(jit::toolchain_identity())),
      tally_(&tally) {}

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
  for (std::size_t i = 0; i < open.size(); ++i) {
    account_for(*open[i], attempts[i]);
    *places[i] = deliver(*open[i], std::move(attempts[i].outcome));
  }
  return deliveries;
}

std::optional<std::string> Tiers::find(const Order& order) const {
  const auto start = os::Clock::now();
  Attempt attempt{cache_.find({order.recipe->name, order.identity})};
  if (attempt.outcome.kind != Kind::hit) {
    tally_->faults += attempt.outcome.faults.size();
    return std::nullopt;
  }
  Tally::add(tally_->load_nanoseconds, os::Clock::now() - start);
  account_for(order, attempt);
  return std::move(attempt.outcome.payload);
}

std::vector<Tiers::Attempt> Tiers::find_or_compile(std::span<const Order* const> orders) const {
  const auto start = os::Clock::now();
  std::vector<Attempt> attempts(orders.size());
  std::vector<store::Request> requests;
  for (const Order* order : orders) requests.push_back({order->recipe->name, order->identity});

  std::vector<store::Outcome> outcomes;
  if (settings().no_compile) {
    for (const store::Request& request : requests) outcomes.push_back(cache_.find(request));
  } else {
    jit::Compiler compiler(settings());
    outcomes = cache_.get_or_create(requests, [&](std::size_t i) {
      const auto compile_start = os::Clock::now();
      store::Product product = compile(compiler, *orders[i]);
      attempts[i].compile_time = os::Clock::now() - compile_start;
      return product;
    });
  }

  bool only_read = true;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    only_read = only_read && outcomes[i].kind == Kind::hit && !outcomes[i].waited;
    attempts[i].outcome = std::move(outcomes[i]);
  }
  if (only_read) Tally::add(tally_->load_nanoseconds, os::Clock::now() - start);
  return attempts;
}

void Tiers::account_for(const Order& order, const Attempt& attempt) const {
  const store::Outcome& outcome = attempt.outcome;
  tally_->faults += outcome.faults.size();
  if (outcome.waited) ++tally_->waits;
  if (outcome.kind == Kind::hit) {
    ++tally_->hits;
    log().record("hit", order.recipe->name, order.key, {{"tier", name_of(outcome.tier)}});
  } else if (outcome.kind == Kind::produced) {
    ++tally_->compiles;
    Tally::add(tally_->compile_nanoseconds, attempt.compile_time);
    log().record("compile", order.recipe->name, order.key,
                 {{"reason", name_of(outcome.miss)},
                  {"target", name_of(order.target)},
                  {"seconds", std::chrono::duration<double>(attempt.compile_time).count()}});
  } else {
    log().record(outcome.kind == Kind::missed ? "miss" : "failure", order.recipe->name, order.key,
                 {{"reason", name_of(outcome.miss)}});
  }
}

}  // namespace kernkeep::inline v1::resolve
