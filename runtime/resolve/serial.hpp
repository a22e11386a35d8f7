#pragma once

#include <atomic>
#include <cstdint>

namespace kernkeep::inline v1::resolve {

/// A number above 0 that this process has not given out before. Unlike an address, it names an
/// object without keeping it alive, and never comes to mean another.
inline std::uint64_t next_serial() noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace kernkeep::inline v1::resolve
