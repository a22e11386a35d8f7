#include "os/floating_point.hpp"

#include <array>
#include <utility>

namespace kernkeep::inline v1::os {
namespace {

/// The host's state, while this thread runs in another.
constinit thread_local const FloatingPointState* set_aside = nullptr;

}  // namespace

#ifdef __x86_64__
void FloatingPointState::install_x87() const noexcept {
  // The flags can only be written with the whole environment. `fnstenv` also masks every trap, so
  // one that is pending does not go off here.
  constexpr std::uint32_t exception_bits = 0x80ff;
  std::array<std::uint32_t, 7> environment{};
  asm volatile("fnstenv %0" : "=m"(environment));
  environment[0] = x87_control;
  environment[1] = (environment[1] & ~exception_bits) | (x87_status & exception_bits);
  asm volatile("fldenv %0" : : "m"(environment) : "memory");
}
#endif

void DefaultFloatingPoint::set_host_aside() noexcept {
  outer_ = std::exchange(set_aside, &host_);
  FloatingPointState{}.install();
}

void DefaultFloatingPoint::forget_host() const noexcept { set_aside = outer_; }

HostFloatingPoint::HostFloatingPoint() noexcept
    : ours_(FloatingPointState::current()), host_(std::exchange(set_aside, nullptr)) {
  if (host_) host_->install();
}

HostFloatingPoint::~HostFloatingPoint() {
  set_aside = host_;
  ours_.install();
}

}  // namespace kernkeep::inline v1::os
