#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cachekey/cpu.hpp"
#include "kernkeep/target.hpp"

// All that is known of each Target. The order of the rows and of the enumerators means nothing.
namespace kernkeep::inline v1 {

enum class Architecture : std::uint8_t { x86_64, aarch64 };

struct ArchitectureInfo {
  Architecture id;
  std::string_view triple;
  /// The `e_machine` of its ELF files.
  std::uint16_t elf_machine;
};

inline constexpr ArchitectureInfo x86_64_info{Architecture::x86_64, "x86_64-unknown-linux-gnu", 62};
inline constexpr ArchitectureInfo aarch64_info{Architecture::aarch64, "aarch64-unknown-linux-gnu",
                                               183};

struct TargetInfo {
  Target target;
  std::string_view name;
  ArchitectureInfo architecture;
  /// The next lower level, whose code also runs on this one.
  std::optional<Target> base;
  /// Whether this machine has what the level adds to its base.
  bool (*detect)() noexcept;
  /// For `clang -cc1`, separated by spaces.
  std::string_view clang_options;
};

inline constexpr std::array target_table{
    TargetInfo{Target::x86_64,
               "x86-64",
               x86_64_info,
               {},
               cpu::is_x86_64,
               "-target-cpu x86-64 -tune-cpu generic"},
    TargetInfo{Target::x86_64_v2, "x86-64-v2", x86_64_info, Target::x86_64, cpu::has_x86_64_v2,
               "-target-cpu x86-64-v2"},
    TargetInfo{Target::x86_64_v3, "x86-64-v3", x86_64_info, Target::x86_64_v2, cpu::has_x86_64_v3,
               "-target-cpu x86-64-v3"},
    // Left to itself, LLVM splits 512-bit vectors in two.
    TargetInfo{Target::x86_64_v4, "x86-64-v4", x86_64_info, Target::x86_64_v3, cpu::has_x86_64_v4,
               "-target-cpu x86-64-v4 -mprefer-vector-width=512"},
    TargetInfo{Target::aarch64,
               "aarch64",
               aarch64_info,
               {},
               cpu::is_aarch64,
               "-target-cpu generic -target-feature +v8a -target-feature +fp-armv8 "
               "-target-feature +neon -target-abi aapcs -fno-signed-char"},
};

constexpr const TargetInfo& info_of(Target target) noexcept {
  return *std::ranges::find(target_table, target, &TargetInfo::target);
}

inline constexpr auto all_targets = [] {
  std::array<Target, target_table.size()> targets{};
  std::ranges::transform(target_table, targets.begin(), &TargetInfo::target);
  return targets;
}();

}  // namespace kernkeep::inline v1
