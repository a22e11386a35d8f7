#pragma once

#include "../reducers/state.hpp"

// Contiguous rows are taken four at a time: sums add them as a tree, so that no addition waits for
// the last, and argmax dismisses all four with one test.
namespace kernkeep::kernels {
struct Room {
  void* address;
};
}  // namespace kernkeep::kernels

/// Placement `new` without <new>, which a user's reducer may include or imitate.
inline void* operator new(__SIZE_TYPE__, kernkeep::kernels::Room room) { return room.address; }

// What the loop shapes do with a reducer. That is a Fused, a Quantiles or a Gathered: it is
// started, takes a row of `lanes` values at each step, and finishes as one result for each lane.
namespace kernkeep::kernels {

/// Steps between two calls of `flush`.
inline constexpr Index chunk = 16;

/// A reducer for the loop to work on: a value, or if it is large a reference into `room`.
template <class Reducer>
using Local = Either<is_large<Reducer>, Reducer&, Reducer>;

template <class Reducer>
Local<Reducer> blank(void* room) {
  if constexpr (is_large<Reducer>) {
    return *new (Room{room}) Reducer;
  } else {
    Reducer reducer;
    return reducer;
  }
}

template <class Reducer>
Local<Reducer> start(const Arguments& arguments, void* workspace) {
  Local<Reducer> reducer = blank<Reducer>(workspace);
  reducer.start(arguments, workspace);
  return reducer;
}

/// For a loop in which every lane of every step holds a value.
inline constexpr auto all_present = [](Index) { return every_lane; };

/// Readies `reducer` for the steps from `i`, and returns how far it may go before the next call.
/// `read(i)` is a row, and `present(i)` the lanes of it that hold a value.
template <class Reducer>
Index begin_chunk(Reducer& reducer, Index i, Index end, auto read, auto present) {
  if constexpr (!Reducer::flushes && !Reducer::primes && !Reducer::decides) return end;
  const Index stop = lesser(end, (i | (chunk - 1)) + 1);
  if constexpr (Reducer::flushes) {
    if (i != 0 && i % chunk == 0) reducer.flush(i);
  }
  if constexpr (Reducer::primes) {
    // Nearly always the first row is enough.
    for (Index row = i; row < stop && !reducer.is_primed(row); ++row) {
      reducer.prime(read(row), present(row));
    }
  }
  return stop;
}

/// Takes the rows from `begin` up to `end`, one by one.
void take_steps(auto& reducer, Index begin, Index end, const Arguments& arguments, auto read) {
  for (Index i = begin; i < end;) {
    for (const Index stop = begin_chunk(reducer, i, end, read, all_present); i < stop; ++i) {
      reducer.step(read(i), every_lane, arguments);
    }
  }
}

/// The same, four at a time: `of_four(i, later)` is like `read(i + later)`.
template <Lanes kind, class Reducer>
void take_rows(Reducer& reducer, Index begin, Index end, const Arguments& arguments, auto read,
               auto of_four) {
  for (Index i = begin; i < end;) {
    if constexpr (Reducer::decides && kind == Lanes::one_result) {
      if (any(reducer.is_decided(arguments))) return;
    }
    const Index stop = begin_chunk(reducer, i, end, read, all_present);
    for (; i + 4 <= stop; i += 4) {
      const decltype(read(i)) rows[4] = {of_four(i, 0), of_four(i, 1), of_four(i, 2),
                                         of_four(i, 3)};
      if constexpr (Reducer::mergeable) {
        reducer.template step4<kind>(rows, arguments);
      } else {
#pragma unroll
        for (const auto& row : rows) reducer.step(row, every_lane, arguments);
      }
    }
    for (; i < stop; ++i) reducer.step(read(i), every_lane, arguments);
  }
}

}  // namespace kernkeep::kernels
