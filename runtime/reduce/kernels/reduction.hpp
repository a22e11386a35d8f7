#pragma once

// The one header that a reduction's recipe includes. The names that recipes spell out are part of
// the kernel ABI: `table`, `Shape`, the terms, the element types and the reducers.

// No vector crosses a call, so the calling convention for wide ones does not matter.
#pragma clang diagnostic ignored "-Wpsabi"

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include "vector.hpp"
#pragma clang attribute pop

#include "selection.hpp"  // It recurses.

// A state stays in registers only if all that touches it is inlined.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include "across.hpp"
#include "along.hpp"
#include "custom.hpp"
#include "extremes.hpp"
#include "formula.hpp"
#include "fused.hpp"
#include "groups.hpp"
#include "moments.hpp"
#include "quantiles.hpp"
#include "sums.hpp"
#pragma clang attribute pop

namespace kernkeep::kernels {

template <Shape shape, class Source, class Reducer>
constexpr Table table() {
  static_assert(KERNKEEP_KERNEL_ABI == abi_revision, "this recipe is for another kernel ABI");
  constexpr bool grouped = shape == Shape::groups || shape == Shape::stack;
  constexpr bool across = shape == Shape::across || shape == Shape::across_strided;
  using Loop = Either<
      grouped,
      Either<shape == Shape::groups, AcrossGroups<Source, Reducer>, AcrossLayers<Source, Reducer>>,
      Either<across, Across<shape, Source, Reducer>, Along<shape, Source, Reducer>>>;

  if constexpr (Reducer::mergeable && !grouped) {
    using State = Pack<Reducer>;
    return {Loop::workspace_size, Loop::reduce,  sizeof(State),
            State::merge,         State::finish, State::describe};
  } else {
    return {Loop::workspace_size, Loop::reduce, 0, nullptr, nullptr, nullptr};
  }
}

}  // namespace kernkeep::kernels
