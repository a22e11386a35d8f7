// What it costs a small call to keep the host's floating-point environment apart from ours.

#include "os/floating_point.hpp"

#include <cfenv>
#include <utility>

#include "harness.hpp"

namespace kernkeep::bench {
namespace {

/// A kernel raises the inexact flag, which the guard must lower again if the host had not.
void guard_a_division(benchmark::State& state, bool host_is_inexact) {
  double value = 3;
  const auto divide = [&] {
    benchmark::DoNotOptimize(value);
    double third = 1 / value;
    benchmark::DoNotOptimize(third);
  };
  bool first = true;
  for (auto _ : state) {
    // Starting the timer does arithmetic of its own.
    if (std::exchange(first, false)) {
      std::feclearexcept(FE_ALL_EXCEPT);
      if (host_is_inexact) divide();
    }
    const os::DefaultFloatingPoint guard;
    divide();
  }
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the function runs later.
const Suite suite([] {
  measure("guard/usual", [](benchmark::State& state) { guard_a_division(state, true); });
  measure("guard/no-flags", [](benchmark::State& state) { guard_a_division(state, false); });
  report("Floating-point guard, ns", "guard/usual", 1e9, at_most(20));
  report("The same where it must lower a flag, ns", "guard/no-flags", 1e9, at_most(20));
});

}  // namespace
}  // namespace kernkeep::bench
