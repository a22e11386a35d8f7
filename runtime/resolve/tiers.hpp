#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/error.hpp"
#include "kernkeep/recipe.hpp"
#include "kernkeep/settings.hpp"
#include "resolve/bundles.hpp"
#include "resolve/counters.hpp"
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

/// Where objects come from, in order: bundles, the directories of `Settings::path`, the cache
/// directory, the compiler. A bundle may answer with a lower level than the order's. It deals in
/// bytes and loads nothing, so it serves any Target. Thread-safe and free of locks.
class Tiers {
 public:
  /// `counters` must outlive it.
  Tiers(Settings settings, Counters& counters);

  /// A Delivery for each order. The misses are compiled side by side, and are stored. Each hit and
  /// compile is logged and counted. Throws only if it is interrupted.
  std::vector<Delivery> fetch(std::span<const Order* const> orders) const;
  /// Only looks. A hit is logged and counted as above; a miss is left for a later `fetch` to log.
  std::optional<std::string> find(const Order& order) const;

  /// Throws Error unless its index is sound.
  void add_bundle(const std::string& path) { bundles_.add(path); }

  const Settings& settings() const noexcept { return cache_.settings(); }
  const os::EventLog& log() const noexcept { return cache_.log(); }
  const Bundles& bundles() const noexcept { return bundles_; }
  Counters& counters() const noexcept { return *counters_; }
  /// The settings for other compilers, which still run where kernkeep is built without its own.
  Settings store_settings() const;

 private:
  struct Attempt;

  Attempt search_bundles(const Order& order) const;
  std::vector<Attempt> find_or_compile(std::span<const Order* const> orders) const;
  void explain(std::span<const Order* const> orders, std::span<Attempt> attempts) const;
  void log_and_count(const Order& order, const Attempt& attempt) const;

  bool no_compile_as_given_;
  store::Cache cache_;
  Bundles bundles_;
  Counters* counters_;
};

}  // namespace kernkeep::inline v1::resolve
