#include "kernkeep/target.hpp"

#include <array>

#include "cachekey/remembered.hpp"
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

Target detect_target() { return *highest_from(std::nullopt); }

}  // namespace

// In a virtual machine CPUID traps to the hypervisor, which takes microseconds.
Target host_target() noexcept { return remembered<detect_target>(); }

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
