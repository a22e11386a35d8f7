#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <string_view>

// The floating-point environments that hosts run in, set through the C library.
namespace kernkeep::test {

/// What loading a library that was built with -ffast-math does.
inline void flush_subnormals_to_zero() {
  std::fenv_t environment{};
  std::fegetenv(&environment);
#ifdef __x86_64__
  environment.__mxcsr |= 0x8040U;
#else
  environment.__fpcr |= 1U << 24U;
#endif
  std::fesetenv(&environment);
}

struct Modes {
  std::string_view name;
  void (*set)();
};

/// How many of `host_modes`, from the first, differ from the default in flags at most.
inline constexpr std::size_t default_modes = 2;
inline constexpr std::array<Modes, 7> host_modes{{
    {"default", [] {}},
    {"flags raised", [] { std::feraiseexcept(FE_DIVBYZERO | FE_OVERFLOW); }},
    {"all traps", [] { ::feenableexcept(FE_ALL_EXCEPT); }},
    {"flush to zero", flush_subnormals_to_zero},
    {"upward", [] { std::fesetround(FE_UPWARD); }},
    {"downward", [] { std::fesetround(FE_DOWNWARD); }},
    {"toward zero", [] { std::fesetround(FE_TOWARDZERO); }},
}};

/// The modes and flags of this thread.
inline std::array<std::uint32_t, 3> floating_point_registers() {
  std::fenv_t environment{};
  std::fegetenv(&environment);
#ifdef __x86_64__
  return {environment.__mxcsr, environment.__control_word, environment.__status_word & 0x3fU};
#else
  return {environment.__fpcr, environment.__fpsr, 0};
#endif
}

/// Calls `body` in `modes`, with no other flag raised. False if it changed a mode or a flag.
bool keeps(const Modes& modes, const auto& body) {
  struct Reset {
    Reset() { std::fesetenv(FE_DFL_ENV); }
    Reset(const Reset&) = delete;
    Reset& operator=(const Reset&) = delete;
    ~Reset() { std::fesetenv(FE_DFL_ENV); }
  } const reset;
  modes.set();
  const auto before = floating_point_registers();
  body();
  return floating_point_registers() == before;
}

}  // namespace kernkeep::test
