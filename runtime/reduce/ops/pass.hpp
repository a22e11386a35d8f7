#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernkeep/reducer.hpp"

namespace kernkeep::inline v1::engine {

inline constexpr std::size_t max_reducers = 32;

/// The reducers that one kernel computes: all the mergeable ones, or one of the others. They stand
/// in an order of their own, so that a list in any order finds the same kernel.
class Pass {
 public:
  /// The pass that `reducers[member]` belongs to. It refers to `reducers`.
  Pass(std::span<const Reducer> reducers, std::size_t member);

  std::size_t size() const { return size_; }
  const Reducer& operator[](std::size_t slot) const { return reducers_[order_[slot]]; }
  /// The position in the caller's list.
  std::size_t result_of(std::size_t slot) const { return order_[slot]; }

  bool mergeable() const { return (*this)[0].mergeable(); }
  bool needs_positions() const;
  /// Whether the values must come in C order.
  bool needs_order() const { return !mergeable() && (*this)[0].custom() != nullptr; }

 private:
  std::span<const Reducer> reducers_;
  std::array<std::uint8_t, max_reducers> order_{};
  std::size_t size_ = 0;
};

void for_each_pass(std::span<const Reducer> reducers, auto visit) {
  bool fused = false;
  for (std::size_t i = 0; i < reducers.size(); ++i) {
    if (reducers[i].mergeable() && fused) continue;
    fused |= reducers[i].mergeable();
    visit(Pass(reducers, i));
  }
}

}  // namespace kernkeep::inline v1::engine
