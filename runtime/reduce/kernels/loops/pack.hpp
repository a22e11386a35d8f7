#pragma once

#include "../reducers/results.hpp"

namespace kernkeep::kernels {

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

  /// Every function is inlined, and where merges are rare one copy of them is enough.
  void merge_by_call(const Pack& later, const Arguments& arguments) {
    auto* function = &merge;
    asm("" : "+r"(function));
    function(this, &later, 1, arguments);
  }

  static bool is_decided(const void* states, Index packs, const Arguments& arguments) {
    if constexpr (Reducer::decides) {
      for (Index p = 0; p < packs; ++p) {
        if (any(~static_cast<const Pack*>(states)[p].reducer.is_decided(arguments))) return false;
      }
    }
    return Reducer::decides;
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
      static_assert(sizeof member % lanes == 0, "a field has an item for each lane");
      const Index offset = reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&pack);
      fields[count++] = {offset, sizeof member / lanes, pack.reducer.keeps_positions_in(&member)};
    };
    Reducer::fields(list, pack.reducer);
    list(pack.offered);
    return count;
  }
};

}  // namespace kernkeep::kernels
