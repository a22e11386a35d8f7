#include "kernkeep/target.hpp"

#include <array>
#include <atomic>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kernkeep::inline v1 {
namespace {

constexpr std::array<std::string_view, all_targets.size()> names{"x86-64", "x86-64-v2", "x86-64-v3",
                                                                 "x86-64-v4", "aarch64"};

#ifdef __x86_64__

struct Registers {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

Registers cpuid(unsigned leaf) {
  Registers r;
  __get_cpuid_count(leaf, 0, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
}

/// The register files that the operating system saves. Needs OSXSAVE.
unsigned saved_registers() {
  Registers r;
  asm volatile("xgetbv" : "=a"(r.eax), "=d"(r.edx) : "c"(0));
  return r.eax;
}

bool has(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/// The levels as the x86-64 psABI defines them.
Target detect() {
  constexpr unsigned ymm_state = 0x06;
  constexpr unsigned zmm_state = 0xe6;
  const unsigned basic = cpuid(1).ecx;
  const unsigned extended = cpuid(0x80000001).ecx;
  if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
      !has(extended, bit_LAHF_LM)) {
    return Target::x86_64;
  }
  const unsigned structured = cpuid(7).ebx;
  if (!has(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE) ||
      !has(structured, bit_AVX2 | bit_BMI | bit_BMI2) || !has(extended, bit_LZCNT) ||
      !has(saved_registers(), ymm_state)) {
    return Target::x86_64_v2;
  }
  if (!has(structured, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) ||
      !has(saved_registers(), zmm_state)) {
    return Target::x86_64_v3;
  }
  return Target::x86_64_v4;
}

#elif defined(__aarch64__)

Target detect() { return Target::aarch64; }

#else
#error "kernkeep runs on x86-64 and AArch64"
#endif

}  // namespace

Target host_target() noexcept {
  // CPUID traps to the hypervisor in a virtual machine. No static guard, which a fork could strand.
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) {
    known.store(static_cast<int>(detect()), std::memory_order_relaxed);
  }
  return static_cast<Target>(known.load(std::memory_order_relaxed));
}

bool runs_on(Target target, Target host) noexcept {
  return (target == Target::aarch64) == (host == Target::aarch64) && target <= host;
}

std::string_view name_of(Target target) noexcept { return names[static_cast<std::size_t>(target)]; }

Target parse_target(std::string_view name) {
  return all_targets[choose_name(name, names, "target")];
}

}  // namespace kernkeep::inline v1
