#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "cachekey/key.hpp"
#include "jit/module.hpp"
#include "kernkeep/runtime.hpp"
#include "os/key_map.hpp"
#include "resolve/kernel_cache.hpp"
#include "resolve/serial.hpp"
#include "resolve/table.hpp"

namespace kernkeep::inline v1::resolve {

/// What stands behind a Runtime: from a recipe to loaded code, through the table and then the
/// tiers. Thread-safe, and usable in the child of a fork.
class Resolver {
 public:
  /// Touches nothing. Throws Error if the settings name a Target that this machine cannot run.
  explicit Resolver(Settings settings);

  /// Throws Error.
  const jit::Module& resolve(const Recipe& recipe);
  /// Tries every recipe and keeps those that load, before it throws one Error for all the others.
  std::vector<const jit::Module*> resolve(std::span<const Recipe> recipes);

  /// A shortcut for a caller that can name a kernel more cheaply than it can write its recipe.
  /// Lock-free; null until `remember`. An alias is any 128 bits, apart from the keys of recipes.
  /// By one, a new plan finds a loaded kernel without writing its recipe.
  const void* recall(const Key& alias) const noexcept { return aliases_.find(alias); }
  /// The first value for an alias stays, and is returned. It is not owned, and must not be null.
  const void* remember(const Key& alias, const void* value) {
    return aliases_.insert(alias, value);
  }

  /// The identity that `recipe`, which must outlive the result, has for this Runtime.
  Order order(const Recipe& recipe) const { return {recipe, target_, settings().debug}; }
  /// What is in memory, or null.
  const jit::Module* find(const Order& order) const noexcept;
  /// Loads an object that came some other way than through the tiers, such as from another rank,
  /// and logs it as a hit if it was `received`. Touches no cache. Throws Error.
  const jit::Module& adopt(const Order& order, std::string_view object, bool received);
  /// Objects for any Target, without loading them.
  const KernelCache& kernels() const noexcept { return kernels_; }
  const std::shared_ptr<store::Tiers>& tiers() const noexcept { return kernels_.tiers(); }

  const Settings& settings() const noexcept { return kernels_.settings(); }
  /// Tells this one from every other that the process has had.
  std::uint64_t serial() const noexcept { return serial_; }
  Target target() const noexcept { return target_; }
  Statistics statistics() const noexcept { return tiers()->counters.read(); }

 private:
  using Source = std::function<std::vector<Delivery>(std::span<const Order* const>)>;

  std::vector<const jit::Module*> load_missing(std::span<const Order> orders, const Source& source);
  std::vector<const jit::Module*> load_missing(std::span<const Order> orders);
  Table::Result load(const Order& order, const Delivery& delivery) const;

  std::uint64_t serial_ = next_serial();
  Target target_;
  KernelCache kernels_;
  Table table_;
  os::KeyMap aliases_;
};

}  // namespace kernkeep::inline v1::resolve
