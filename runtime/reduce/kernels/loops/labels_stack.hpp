#pragma once

#include "../simd/spacing.hpp"
#include "label_states.hpp"

namespace kernkeep::kernels {

/// A layer in each lane, and a pack for each label. Rows are read in the order of memory.
template <class Source, class Reducer>
class LayersByLabel {
  static constexpr int streams = Source::streams;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;
  using Table = LabelStates<Reducer>;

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
        return table.close([&](Index p) { return splat(table.tallies()[p * lanes]); });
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
    u32* const tallies = table.tallies();

    Row rows[rows_at_once];
    for (Index first = 0; first < length; first += rows_at_once) {
      const Index count = lesser(rows_at_once, length - first);
      const Member* const labels = block.members + first;
      if (!any(mask(load_lanes(labels) != no_label))) continue;
      read_rows(rows, count, origin.moved(strides, first), strides, spacing, adjacent);
      for (Index r = 0; r < count; ++r) {
        if (labels[r] == no_label) continue;
        take_row(packs[labels[r]].reducer, rows[r], arguments);
        // All lanes take the same steps, so only the first counts them.
        const u32 tally = ++tallies[Index{labels[r]} * lanes];
        if (Tally::is_due(tally)) table.flush(labels[r], tally);
      }
    }
  }

  static void read_rows(Row* rows, Index count, const Cursor<streams>& first,
                        const Cursor<streams>& strides, const Spacing<streams>& spacing,
                        bool adjacent) {
    Index r = 0;
    if constexpr (Source::light) {
      for (; adjacent && r + 4 <= count; r += 4) {
        const auto at = first.moved(strides, r);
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
      const auto at = first.moved(strides, r);
      if (!adjacent) spacing.prefetch(at.moved(strides, rows_at_once), Source::views);
      rows[r] = Source::read(Strided<streams, true>{at, spacing});
    }
  }

  static void take_row(Reducer& __restrict reducer, const Row& row, const Arguments& arguments) {
    if constexpr (Reducer::primes) {
      if (!reducer.is_primed(0)) reducer.prime(row, every_lane);
    }
    reducer.step(row, every_lane, arguments);
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using labels_stack = kernels::LayersByLabel<Source, Reducer>;
}  // namespace kernkeep::words
