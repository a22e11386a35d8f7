#include "os/floating_point.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <span>

#include "support/floating_point.hpp"

namespace kernkeep::test {
namespace {

/// Raises every flag. True if the results are those of the default environment.
template <class Real>
bool computes_as_by_default() {
  using Limits = std::numeric_limits<Real>;
  const volatile Real zero = 0;
  const volatile Real one = 1;
  const volatile Real tiny = Limits::denorm_min();
  const volatile Real huge = Limits::max();
  // NOLINTBEGIN(misc-redundant-expression): this is how a NaN is made and found.
  const volatile Real invalid = zero / zero;
  return invalid != invalid && one / zero == huge * 2 && tiny * 2 > 0 && tiny / 4 == 0 &&
         one + tiny == 1 && one - tiny == 1;
  // NOLINTEND(misc-redundant-expression)
}

TEST(FloatingPointGuard, GivesTheDefaultModesAndThenTheHostsModesAndFlags) {
  for (const Modes& modes : host_modes) {
    bool right = false;
    EXPECT_TRUE(keeps(modes, [&] {
      const os::DefaultFloatingPoint outer;
      {
        const os::DefaultFloatingPoint inner;
      }
      right = computes_as_by_default<double>();
    })) << modes.name;
    EXPECT_TRUE(right) << modes.name;
  }
}

TEST(FloatingPointGuard, CoversLongDoubleInAHostWithOtherModes) {
  for (const Modes& modes : std::span(host_modes).subspan(default_modes)) {
    bool right = false;
    EXPECT_TRUE(keeps(modes, [&] {
      const os::DefaultFloatingPoint guard;
      right = computes_as_by_default<long double>();
    })) << modes.name;
    EXPECT_TRUE(right) << modes.name;
  }
}

TEST(FloatingPointGuard, IsLiftedWhileTheHostIsCalled) {
  for (const Modes& modes : host_modes) {
    bool lifted = false;
    bool back = false;
    EXPECT_TRUE(keeps(modes, [&] {
      const auto hosts = floating_point_registers();
      const os::DefaultFloatingPoint outer;
      const os::DefaultFloatingPoint inner;
      {
        const os::HostFloatingPoint call;
        lifted = floating_point_registers() == hosts;
      }
      back = computes_as_by_default<double>();
    })) << modes.name;
    EXPECT_TRUE(lifted && back) << modes.name;
  }
}

}  // namespace
}  // namespace kernkeep::test
