#include "kernkeep/target.hpp"

#include <array>
#include <atomic>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"

namespace kernkeep::inline v1 {
namespace {

/// The highest level that this machine supports among those built on `base`, or else `base`.
std::optional<Target> highest_from(std::optional<Target> base) {
  for (const TargetInfo& level : target_table) {
    if (level.base == base && level.detect()) return highest_from(level.target);
  }
  return base;
}

}  // namespace

Target host_target() noexcept {
  // CPUID traps to the hypervisor in a virtual machine. No static guard, which a fork could strand.
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) {
    known.store(static_cast<int>(*highest_from(std::nullopt)), std::memory_order_relaxed);
  }
  return static_cast<Target>(known.load(std::memory_order_relaxed));
}

bool runs_on(Target target, Target host) noexcept {
  const std::optional<Target> base = info_of(host).base;
  return target == host || (base && runs_on(target, *base));
}

std::string_view name_of(Target target) noexcept { return info_of(target).name; }

Target parse_target(std::string_view name) {
  std::array<std::string_view, target_table.size()> names;
  std::ranges::transform(target_table, names.begin(), &TargetInfo::name);
  return target_table[choose_name(name, names, "target")].target;
}

}  // namespace kernkeep::inline v1
