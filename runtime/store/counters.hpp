#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "kernkeep/runtime.hpp"
#include "os/clock.hpp"
#include "store/outcome.hpp"

namespace kernkeep::inline v1::store {

/// The Statistics of a Runtime, as counters that any thread may add to.
struct Counters {
  using Counter = std::atomic<std::uint64_t>;

  Counter compiles{0};
  Counter hits{0};
  Counter waits{0};
  Counter faults{0};
  Counter uncached{0};
  Counter compile_nanoseconds{0};
  Counter load_nanoseconds{0};

  static void add(Counter& nanoseconds, os::Clock::duration time) noexcept {
    nanoseconds += static_cast<std::uint64_t>(std::chrono::nanoseconds(time).count());
  }

  void count(const Outcome& outcome) noexcept {
    faults += outcome.faults.size();
    if (outcome.waited) ++waits;
    if (outcome.kind == Outcome::Kind::hit) ++hits;
    add(load_nanoseconds, outcome.read_time);
    if (outcome.kind != Outcome::Kind::produced) return;
    ++compiles;
    add(compile_nanoseconds, outcome.build_time);
  }

  Statistics read() const noexcept {
    const auto seconds = [](const Counter& time) {
      return os::to_seconds(std::chrono::nanoseconds(time.load()));
    };
    return {compiles, hits, waits, faults, seconds(compile_nanoseconds), seconds(load_nanoseconds),
            uncached};
  }
};

}  // namespace kernkeep::inline v1::store
