#pragma once

#include "access.hpp"
#include "pack.hpp"

namespace kernkeep::kernels {

/// A result in each lane, and a row of them at each step. A few rows are swept from end to end
/// before the next few, so that memory is read in long runs while the states stay in cache.
template <Shape shape, class Source, class Reducer>
struct Across {
  static constexpr int streams = Source::streams;

  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.runs, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const Spacing<streams> spacing(block.output_strides, block.outputs);
    const Index rows = block.runs;
    const Index* row_offsets = block.run_offsets;
    const Index packs = pack_count(block);
    const Index last_pack = block.last_pack;
    auto* states = static_cast<Pack<Reducer>*>(block.states);

    Index end = 0;
    do {  // Even with no rows, there are results.
      const Index begin = end;
      end = Reducer::mergeable ? lesser(rows, begin + block.sweep) : rows;
      for (Index p = 0; p < packs; ++p) {
        auto reducer = start<Reducer>(arguments, block.workspace);
        if (Reducer::mergeable && begin != 0) reducer = states[p].reducer;

        const auto column = origin.moved(spacing.strides, lesser(p * lanes, last_pack));
        in_chunks(reducer, begin, end, [&](Index row) {
          const auto first = column.moved(Cursor<streams>::from(row_offsets + row * streams));
          const auto access = evenly_from<shape == Shape::across>(first, spacing);
          reducer.step(Source::read(access), every_lane, arguments);
        });

        if constexpr (Reducer::mergeable) {
          states[p].reducer = reducer;
          if (begin == 0) states[p].offered = rows;
        } else {
          reducer.template finish<true>(Place::of_pack(block, p), rows);
        }
      }
    } while (end < rows);
  }
};

}  // namespace kernkeep::kernels
