#pragma once

#include "pack.hpp"
#include "spacing.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A result in each lane, and a row of them at each step. A few rows are swept from end to end
/// before the next few, so that memory is read in long runs while the states stay in cache.
template <Shape shape, class Source, class Reducer>
class Across {
  static constexpr int streams = Source::streams;
  using Offsets = Cursor<streams>;

 public:
  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.runs, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Offsets::from(block.origin);
    const Spacing<streams> spacing(block.output_strides, block.outputs);
    const Index rows = block.runs;
    const Index* row_offsets = block.run_offsets;
    const auto offsets_of = [&](Index row) { return Offsets::from(row_offsets + row * streams); };
    const Index packs = pack_count(block);
    const Index last_pack = block.last_pack;
    const Index lead = lesser<Index>(packs, shape == Shape::across ? 16 : 4);
    auto* states = static_cast<Pack<Reducer>*>(block.states);

    Index end = 0;
    do {  // Even with no rows, there are results.
      const Index begin = end;
      end = Reducer::mergeable ? lesser(rows, begin + block.sweep) : rows;
      // What is prefetched is `lead` packs on, which at the last ones is in the next sweep.
      Offsets ahead = Offsets{}.moved(spacing.strides, lead * lanes);
      const Index wrap = end < rows ? packs - lead : packs;
      for (Index p = 0; p < packs; ++p) {
        if (p == wrap) [[unlikely]] {
          ahead = ahead.moved(spacing.strides, -packs * lanes)
                      .moved(offsets_of(end))
                      .moved(offsets_of(begin), -1);
        }
        auto reducer = start<Reducer>(arguments, block.workspace);
        if (Reducer::mergeable && begin != 0) reducer = states[p].reducer;

        const auto column = origin.moved(spacing.strides, lesser(p * lanes, last_pack));
        const auto read = [&](Index row) {
          const auto first = column.moved(offsets_of(row));
          if constexpr (shape == Shape::across) {
            return Source::read(Contiguous<streams>{first, 0, spacing.strides, ahead});
          } else {
            if (shape == Shape::across_strided) spacing.prefetch(first.moved(ahead), Source::views);
            return Source::read(Strided<streams>{first, spacing});
          }
        };
        if constexpr (shape == Shape::across_rows && Source::light) {
          take_rows<Lanes::own_results>(
              reducer, begin, end, arguments, read, [&](Index row, int i) {
                const auto first = column.moved(offsets_of(row));
                if (i == 0 && row % 8 == 0) spacing.prefetch(first.moved(ahead), Source::views);
                return Source::read(Transposed<streams>{first, spacing, i});
              });
        } else if constexpr (shape == Shape::across && Source::light) {
          take_rows<Lanes::own_results>(reducer, begin, end, arguments, read,
                                        [&](Index row, int i) { return read(row + i); });
        } else {
          in_chunks(reducer, begin, end,
                    [&](Index row) { reducer.step(read(row), every_lane, arguments); });
        }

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
