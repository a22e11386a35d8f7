#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "jit/compiler.hpp"
#include "os/clock.hpp"
#include "resolve/tiers.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::resolve {

/// The compiler processes of one batch: as many as it can keep busy, within the limits on threads.
/// They end with it. For one thread.
class Compilers : public store::Builders {
 public:
  /// Both arguments must outlive it.
  Compilers(const Settings& settings, std::span<const Order* const> orders);

  bool has_room() override;
  void start(std::size_t index) override;
  std::size_t wait() override;
  store::Product take(std::size_t index) override;

  /// Zero for an order that was not compiled.
  os::Clock::duration time_of(std::size_t index) const { return times_[index]; }

 private:
  struct Task {
    std::size_t index;
    jit::Compiler* compiler;
    os::Clock::time_point start;
  };

  const Settings* settings_;
  std::span<const Order* const> orders_;
  std::vector<os::Clock::duration> times_;
  std::optional<std::size_t> most_;  // Found only for a second miss, since that reads files.
  std::deque<jit::Compiler> all_;
  std::vector<jit::Compiler*> idle_;
  std::vector<Task> tasks_;
};

}  // namespace kernkeep::inline v1::resolve
