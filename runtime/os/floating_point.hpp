#pragma once

#include <cstdint>

namespace kernkeep::inline v1::os {

/// A thread's floating-point registers: its modes (traps, rounding, flushing of subnormal numbers)
/// and its sticky exception flags. glibc's `fegetenv` and `fesetenv` would take ten times as long.
struct FloatingPointState {
#ifdef __x86_64__
  static constexpr std::uint32_t flag_bits = 0x3f;
  static constexpr std::uint32_t default_mxcsr = 0x1f80;
  static constexpr std::uint16_t default_x87_control = 0x037f;

  std::uint32_t mxcsr = default_mxcsr;
  std::uint16_t x87_control = default_x87_control;
  /// Kept only where the modes are not the default, since reading it would double the usual cost.
  /// Nothing of ours uses the x87 unit, but a user's `long double` does, and could arm a trap.
  std::uint16_t x87_status = 0;

  static FloatingPointState current() noexcept {
    std::uint32_t mxcsr = 0;
    asm volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    FloatingPointState state{mxcsr, current_x87_control()};
    if (!state.has_default_modes()) [[unlikely]] {
      state.x87_status = current_x87_status();
    }
    return state;
  }
  bool has_default_modes() const noexcept {
    return (mxcsr & ~flag_bits) == default_mxcsr && x87_control == default_x87_control;
  }
  void install() const noexcept {
    // Reading this register, to see whether it has changed, would take longer than writing it.
    asm volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    if (current_x87_control() != x87_control ||
        (!has_default_modes() && ((current_x87_status() ^ x87_status) & flag_bits) != 0)) {
      install_x87();
    }
  }

  static std::uint16_t current_x87_control() noexcept {
    std::uint16_t control = 0;
    asm volatile("fnstcw %0" : "=m"(control));
    return control;
  }
  static std::uint16_t current_x87_status() noexcept {
    std::uint16_t status = 0;
    asm volatile("fnstsw %0" : "=m"(status) : : "memory");
    return status;
  }
  void install_x87() const noexcept;
#elif defined(__aarch64__)
  std::uint64_t fpcr = 0;
  std::uint64_t fpsr = 0;

  static FloatingPointState current() noexcept {
    FloatingPointState state;
    asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(state.fpcr), "=r"(state.fpsr) : : "memory");
    return state;
  }
  bool has_default_modes() const noexcept { return fpcr == 0; }
  void install() const noexcept {
    const FloatingPointState now = current();
    if (now.fpcr != fpcr) asm volatile("msr fpcr, %0" : : "r"(fpcr) : "memory");
    if (now.fpsr != fpsr) asm volatile("msr fpsr, %0" : : "r"(fpsr) : "memory");
  }
#else
#error "kernkeep runs on x86-64 and AArch64"
#endif
};

/// While it lives, this thread has no traps, rounds to nearest and keeps subnormal numbers. Then
/// the modes and the flags are as they were. It may be nested.
///
/// A compiler may move arithmetic across it, unless the operands are read from memory and the
/// results written there. So put it first in a function that leaves the arithmetic to others,
/// or else use `in_default_floating_point`.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() noexcept : host_(FloatingPointState::current()) {
    if (!host_.has_default_modes()) [[unlikely]] {
      set_host_aside();
    }
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() {
    if (!host_.has_default_modes()) [[unlikely]] {
      forget_host();
    }
    host_.install();
  }

 private:
  void set_host_aside() noexcept;
  void forget_host() const noexcept;

  FloatingPointState host_;
  const FloatingPointState* outer_ = nullptr;
};

/// The result of `compute()`, whose arithmetic the compiler must keep inside a guard.
auto in_default_floating_point(const auto& compute) {
  const DefaultFloatingPoint guard;
  asm volatile("" : : "r"(&compute) : "memory");
  auto result = compute();
  asm volatile("" : : "r"(&result) : "memory");
  return result;
}

/// Undoes a DefaultFloatingPoint while the host's own code is called. A thread inherits the modes
/// of the one that starts it, so a pool that the host starts meanwhile would keep ours for good.
class HostFloatingPoint {
 public:
  HostFloatingPoint() noexcept;
  HostFloatingPoint(const HostFloatingPoint&) = delete;
  HostFloatingPoint& operator=(const HostFloatingPoint&) = delete;
  ~HostFloatingPoint();

 private:
  FloatingPointState ours_;
  const FloatingPointState* host_;
};

}  // namespace kernkeep::inline v1::os
