#pragma once

#include "label_states.hpp"
#include "spacing.hpp"

namespace kernkeep::kernels {

/// A layer in each lane, and a pack for each label. Rows are read in the order of memory.
template <class Source, class Reducer>
class LayersByLabel {
  static constexpr int streams = Source::streams;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;

  /// All lanes take the same steps, so only the first counts them.
  struct CountedOnce {
    static void empty(Packed& pack, const Packed& nothing) { pack = nothing; }
    static void restore(Packed& pack, Packed&) { pack.offered = pack.offered[0]; }
  };
  using Table = LabelStates<Reducer, CountedOnce>;

  static constexpr Index rows_at_once = 16;
  static constexpr Index rows_ahead = 64;

 public:
  using States = Packed;

  static Index workspace_size(const Block& block) {
    return Table::workspace_size(block.labelling->count);
  }

  static void reduce(const Block& block) {
    const Table table(block, block.labelling->count);
    switch (block.labelling->step) {
      case Labelling::Step::open:
        return table.open();
      case Labelling::Step::take:
        return take(block, table);
      case Labelling::Step::close:
        return table.close();
    }
  }

 private:
  static void take(const Block& block, const Table& table) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);
    const Spacing<streams> spacing(block.output_strides, block.outputs);
    const bool adjacent = block.labelling->adjacent;
    const Index length = block.length;
    Packed* const packs = table.current();

    Row rows[rows_at_once];
    for (Index first = 0; first < length; first += rows_at_once) {
      const Index count = lesser(rows_at_once, length - first);
      const Member* const labels = block.members + first;
      if (!any(mask(load_lanes(labels) != no_label))) continue;
      Index r = 0;
      if constexpr (Source::light) {
        for (; adjacent && r + 4 <= count; r += 4) {
          const auto at = origin.moved(strides, first + r);
          if (r % 8 == 0) spacing.prefetch(at.moved(strides, rows_ahead), Source::views);
          const Row four[4] = {Source::read(Transposed<streams>{at, spacing, 0}),
                               Source::read(Transposed<streams>{at, spacing, 1}),
                               Source::read(Transposed<streams>{at, spacing, 2}),
                               Source::read(Transposed<streams>{at, spacing, 3})};
#pragma unroll
          for (Index k = 0; k < 4; ++k) rows[r + k] = four[k];
        }
      }
      for (; r < count; ++r) {
        const auto at = origin.moved(strides, first + r);
        if (!adjacent) spacing.prefetch(at.moved(strides, rows_at_once), Source::views);
        rows[r] = Source::read(Strided<streams, true>{at, spacing});
      }
      for (r = 0; r < count; ++r) {
        if (labels[r] == no_label) continue;
        if (take_row(packs[labels[r]], rows[r], arguments) == Table::most_steps) [[unlikely]] {
          table.set_aside(labels[r]);
        }
      }
    }
  }

  /// Returns how many steps the pack has had.
  static Index take_row(Packed& __restrict pack, const Row& row, const Arguments& arguments) {
    const auto offered = reinterpret_cast<Index>(&pack.offered);
    Index steps = load<Index>(offered);
    take_step(pack.reducer, steps, row, every_lane, arguments);
    store(offered, ++steps);
    if (Reducer::flushes && steps % chunk == 0) pack.reducer.flush(steps);
    return steps;
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using labels_stack = kernels::LayersByLabel<Source, Reducer>;
}  // namespace kernkeep::words
