#include "reduce/ops/pass.hpp"

#include <algorithm>
#include <tuple>

#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {

Pass::Pass(std::span<const Reducer> reducers, std::size_t member) : reducers_(reducers) {
  for (std::size_t i = 0; i < reducers.size(); ++i) {
    if (i == member || (reducers[member].mergeable() && reducers[i].mergeable())) {
      order_[size_++] = static_cast<std::uint8_t>(i);
    }
  }
  if (size_ == 1) return;
  std::ranges::sort(std::span(order_).first(size_), {},
                    [&](std::uint8_t i) { return std::tuple(reducers[i].name(), i); });
}

bool Pass::needs_positions() const {
  return std::ranges::any_of(std::span(order_).first(size_),
                             [&](std::uint8_t i) { return engine::needs_positions(reducers_[i]); });
}

}  // namespace kernkeep::inline v1::engine
