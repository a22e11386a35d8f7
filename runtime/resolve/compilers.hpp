#pragma once

#include <deque>
#include <span>
#include <vector>

#include "jit/compiler.hpp"
#include "resolve/kernel_cache.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::resolve {

/// The compiler processes of one batch: as many as it can keep busy, within the limits on threads.
/// They end with it. For one thread.
class Compilers : public store::Builders {
 public:
  /// The arguments must outlive it.
  Compilers(const Settings& settings, std::span<const Order* const> orders,
            const Schedule& schedule);

  bool has_room() override;
  void start(std::size_t index) override;
  std::size_t wait() override;
  store::Product take(std::size_t index) override;

 private:
  struct Task {
    std::size_t index;
    jit::Compiler* compiler;
  };

  const Settings* settings_;
  std::span<const Order* const> orders_;
  const Schedule* schedule_;
  std::size_t most_;  // 0 until a second miss, since finding the limits reads files.
  std::deque<jit::Compiler> all_;
  std::vector<jit::Compiler*> idle_;
  std::vector<Task> tasks_;
};

}  // namespace kernkeep::inline v1::resolve
