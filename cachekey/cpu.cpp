#include "cachekey/cpu.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kernkeep::inline v1::cpu {

#ifdef __x86_64__

namespace {

constexpr unsigned vendor_leaf = 0;
constexpr unsigned basic_leaf = 1;
constexpr unsigned structured_leaf = 7;
constexpr unsigned extended_leaf = 0x80000001;
constexpr unsigned ymm_state = 0x06;
constexpr unsigned zmm_state = 0xe6;

struct Registers {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

Registers cpuid(unsigned leaf) {
  Registers r;
  __get_cpuid_count(leaf, 0, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
}

bool has(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/// Whether the operating system saves these register files.
bool saves(unsigned state) {
  if (!has(cpuid(basic_leaf).ecx, bit_OSXSAVE)) return false;
  Registers r;
  asm volatile("xgetbv" : "=a"(r.eax), "=d"(r.edx) : "c"(0));
  return has(r.eax, state);
}

}  // namespace

bool is_aarch64() noexcept { return false; }
bool is_x86_64() noexcept { return true; }

bool has_x86_64_v2() noexcept {
  return has(cpuid(basic_leaf).ecx,
             bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) &&
         has(cpuid(extended_leaf).ecx, bit_LAHF_LM);
}

bool has_x86_64_v3() noexcept {
  return has(cpuid(basic_leaf).ecx, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) &&
         has(cpuid(structured_leaf).ebx, bit_AVX2 | bit_BMI | bit_BMI2) &&
         has(cpuid(extended_leaf).ecx, bit_LZCNT) && saves(ymm_state);
}

bool has_x86_64_v4() noexcept {
  return has(cpuid(structured_leaf).ebx,
             bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) &&
         saves(zmm_state);
}

bool dislikes_prefetching() noexcept {
  return cpuid(vendor_leaf).ebx == signature_AMD_ebx && !has_x86_64_v4();
}

#elif defined(__aarch64__)

bool is_aarch64() noexcept { return true; }
bool is_x86_64() noexcept { return false; }
bool has_x86_64_v2() noexcept { return false; }
bool has_x86_64_v3() noexcept { return false; }
bool has_x86_64_v4() noexcept { return false; }
bool dislikes_prefetching() noexcept { return false; }

#else
#error "kernkeep runs on x86-64 and AArch64"
#endif

}  // namespace kernkeep::inline v1::cpu
