#pragma once

#include <atomic>

namespace kernkeep::inline v1 {

/// The answer of `ask()`, a small number that is not negative and does not change. Threads that
/// come at once may each ask: a static's guard would prevent that, but a `fork` could strand it.
template <auto ask>
auto remembered() {
  static constinit std::atomic<int> known{-1};
  if (known < 0) known = static_cast<int>(ask());
  return static_cast<decltype(ask())>(known.load());
}

}  // namespace kernkeep::inline v1
