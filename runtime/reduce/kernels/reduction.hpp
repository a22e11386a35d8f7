#pragma once

#include "source.hpp"

// A reduction's recipe includes this, the header of its loop shape, and those of its reducers:
// parsing all the others would take a fifth of the compile. It has Clang inline every function of
// theirs, since a state stays in registers only if all that touches it is inlined.
//
// The names that recipes spell out are part of the kernel ABI: those of the headers, `table`,
// `LoopShape`, the terms, the element types and the reducers.
namespace kernkeep::kernels {

using Shape = LoopShape;

template <LoopShape, class Source, class Reducer>
class Along;
template <LoopShape, class Source, class Reducer>
class Across;
template <LoopShape, class Source, class Reducer>
struct AcrossGroups;
template <class Source, class Reducer>
struct AcrossLayers;
template <class Reducer>
struct Pack;

template <LoopShape shape, class Source, class Reducer>
constexpr Table table() {
  static_assert(KERNKEEP_KERNEL_ABI == abi_revision, "this recipe is for another kernel ABI");
  constexpr bool grouped = shape >= LoopShape::groups;
  using Loop = Either<grouped,
                      Either<shape == LoopShape::stack, AcrossLayers<Source, Reducer>,
                             AcrossGroups<shape, Source, Reducer>>,
                      Either<shape >= LoopShape::across, Across<shape, Source, Reducer>,
                             Along<shape, Source, Reducer>>>;

  if constexpr (Reducer::mergeable && !grouped) {
    using State = Pack<Reducer>;
    return {Loop::workspace_size, Loop::reduce,  sizeof(State),
            State::merge,         State::finish, State::describe};
  } else {
    return {Loop::workspace_size, Loop::reduce, 0, nullptr, nullptr, nullptr};
  }
}

}  // namespace kernkeep::kernels
