#include "resolve/resolver.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "cachekey/identity.hpp"
#include "os/floating_point.hpp"
#include "resolve/modules.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

void require_runnable(Target target) {
  if (runs_on(target, host_target())) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("this machine cannot run code for the target {}; its highest level is {}",
                          name_of(target), name_of(host_target())));
}

[[noreturn]] void throw_all(const std::vector<Error>& errors, std::size_t kernels) {
  if (errors.size() == 1) throw Error(errors.front());
  std::vector<std::string> causes;
  for (const Error& error : errors) {
    causes.push_back(error.summary());
    for (const std::string& cause : error.causes()) causes.push_back("  " + cause);
  }
  throw Error(errors.front().code(), fmt::format("{} of {} kernels failed", errors.size(), kernels),
              causes);
}

}  // namespace

Resolver::Resolver(Settings settings)
    : target_(settings.target.value_or(host_target())), kernels_(std::move(settings)) {
  require_runnable(target_);
}

const jit::Module* Resolver::find(const Order& order) const noexcept {
  return static_cast<const jit::Module*>(table_.find(order.key));
}

const jit::Module& Resolver::resolve(const Recipe& recipe) {
  // An Order allocates, which would double the cost of finding a small recipe in memory.
  std::array<char, 2048> buffer;
  const std::size_t size = encode_identity(recipe, target_, buffer);
  if (size <= buffer.size() && !settings().debug) {
    const void* const module = table_.find(Key::of({buffer.data(), size}));
    if (module) return *static_cast<const jit::Module*>(module);
  }
  const Order wanted = order(recipe);
  if (const jit::Module* const module = find(wanted)) return *module;
  return *load_missing({&wanted, 1}).front();
}

std::vector<const jit::Module*> Resolver::resolve(std::span<const Recipe> recipes) {
  std::vector<Order> orders;
  orders.reserve(recipes.size());
  for (const Recipe& recipe : recipes) orders.push_back(order(recipe));
  return load_missing(orders);
}

const jit::Module& Resolver::adopt(const Order& order, std::string_view object, bool received) {
  require_runnable(order.target);
  const auto given = [&](std::span<const Order* const>) {
    if (received) kernels_.note_received(order);
    return std::vector<Delivery>{std::string(object)};
  };
  return *load_missing({&order, 1}, given).front();
}

std::vector<const jit::Module*> Resolver::load_missing(std::span<const Order> orders) {
  return load_missing(orders, [&](auto missing) { return kernels_.fetch(missing); });
}

std::vector<const jit::Module*> Resolver::load_missing(std::span<const Order> orders,
                                                       const Source& source) {
  const os::DefaultFloatingPoint environment;
  const auto build = [&](std::span<const std::size_t> positions) {
    std::vector<const Order*> missing;
    for (const std::size_t position : positions) missing.push_back(&orders[position]);
    std::vector<Table::Result> loaded;
    for (const Delivery& delivery : source(missing)) {
      loaded.push_back(load(*missing[loaded.size()], delivery));
    }
    return loaded;
  };
  std::vector<Key> keys;
  for (const Order& order : orders) keys.push_back(order.key);

  std::vector<const jit::Module*> modules;
  std::vector<Error> errors;
  for (const Table::Result& result : table_.get_or_build(keys, build, settings().interrupted)) {
    if (const auto* const error = std::get_if<Error>(&result)) {
      errors.push_back(*error);
    } else {
      modules.push_back(static_cast<const jit::Module*>(std::get<const void*>(result)));
    }
  }
  if (!errors.empty()) throw_all(errors, orders.size());
  return modules;
}

Table::Result Resolver::load(const Order& order, const Delivery& delivery) const {
  if (const auto* const error = std::get_if<Error>(&delivery)) return *error;
  const auto start = os::Clock::now();
  try {
    const auto& object = std::get<std::string>(delivery);
    const jit::Module& module = load_once(*order.recipe, object, settings().debug);
    store::Counters::add(tiers()->counters.load_nanoseconds, os::Clock::now() - start);
    return &module;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace kernkeep::inline v1::resolve
