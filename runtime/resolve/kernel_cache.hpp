#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/error.hpp"
#include "kernkeep/recipe.hpp"
#include "kernkeep/settings.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::resolve {

/// A recipe for one Target, under the identity that it has in every tier.
struct Order {
  /// `recipe` must outlive it. With `debug`, the identity asks for debug information.
  Order(const Recipe& recipe, Target target, bool debug);

  const Recipe* recipe;
  Target target;
  std::string identity;
  Key key;
};

/// A kernel's object, or why there is none.
using Delivery = std::variant<std::string, Error>;

/// How the misses of one batch are compiled.
struct Schedule {
  /// The most compilers at once; 0 follows the limits on threads.
  std::size_t jobs = 0;
  std::function<void()> after_each{};
};

/// The kernels of the built-in compiler, in every tier. A bundle may answer with a lower level than
/// the order's. It deals in bytes and loads nothing, so it serves any Target. Thread-safe and free
/// of locks.
class KernelCache {
 public:
  explicit KernelCache(Settings settings);

  /// A Delivery for each order. The misses are compiled side by side, and are stored. Each hit and
  /// compile is logged and counted. Throws only if it is interrupted.
  std::vector<Delivery> fetch(std::span<const Order* const> orders,
                              const Schedule& schedule = {}) const;
  /// Only looks. A hit is logged and counted as above; a miss is left for a later `fetch` to log.
  std::optional<std::string> find(const Order& order) const;
  /// Logs and counts a kernel that came from another rank.
  void note_received(const Order& order) const;

  const Settings& settings() const noexcept { return cache_.settings(); }
  const std::shared_ptr<store::Tiers>& tiers() const noexcept { return cache_.tiers(); }

 private:
  bool may_compile() const noexcept;
  const store::Cache& cache_of(const Order& order) const;
  /// Fills in the deliveries of the orders that belong to `cache`.
  void fetch_from(const store::Cache& cache, std::span<const Order* const> orders,
                  const Schedule& schedule, std::span<Delivery> deliveries) const;
  /// What a bundle may answer with, best first.
  std::vector<Order> substitutes(const Order& order) const;
  store::Wanted wanted(const Order& order) const;
  std::vector<std::string> explain(std::span<const Order* const> orders,
                                   std::span<store::Outcome> outcomes) const;
  void report(const Order& order, const store::Outcome& outcome, std::string_view reason) const;

  store::Cache cache_;
  store::Cache reductions_;
};

}  // namespace kernkeep::inline v1::resolve
