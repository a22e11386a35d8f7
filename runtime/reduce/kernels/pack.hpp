#pragma once

#include "results.hpp"

// What the loop shapes do with a reducer. That is a Fused, a Quantiles or a Gathered: it is
// started, takes a row of `lanes` values at each step, and finishes as one result for each lane.
namespace kernkeep::kernels {

/// Steps between two calls of `settle`.
inline constexpr Index chunk = 16;

inline constexpr Mask every_lane = -1;

template <class Reducer>
Reducer start(const Arguments& arguments, void* workspace) {
  Reducer reducer;
  reducer.start(arguments, workspace);
  return reducer;
}

/// Calls `step(i)` from `begin` up to `end`, and settles `reducer` before all chunks but the one at
/// 0.
void in_chunks(auto& reducer, Index begin, Index end, auto step) {
  for (Index i = begin; i < end;) {
    if (i != 0) reducer.settle();
    for (const Index stop = lesser(end, i + chunk); i < stop; ++i) step(i);
  }
}

/// A mergeable reducer between kernel calls.
template <class Reducer>
struct Pack {
  Reducer reducer;
  Vec<Index> offered;  ///< How many values each lane has seen, taken or not.

  static void merge(void* states, const void* later, Index packs, const Arguments& arguments) {
    for (Index p = 0; p < packs; ++p) {
      Pack& pack = static_cast<Pack*>(states)[p];
      const Pack& other = static_cast<const Pack*>(later)[p];
      pack.reducer.merge(other.reducer, arguments);
      pack.offered += other.offered;
    }
  }

  static void finish(const Block& block) {
    const auto* packs = static_cast<const Pack*>(block.states);
    for (Index p = 0, count = pack_count(block); p < count; ++p) {
      packs[p].reducer.template finish<true>(Place::of_pack(block, p), packs[p].offered);
    }
  }

  static Index describe(Field* fields) {
    Pack pack;
    Index count = 0;
    const auto list = [&](auto& member) {
      const Index offset = reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&pack);
      fields[count++] = {offset, sizeof member / lanes};
    };
    Reducer::fields(list, pack.reducer);
    list(pack.offered);
    return count;
  }
};

}  // namespace kernkeep::kernels
