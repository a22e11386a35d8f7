#pragma once

#include "../simd/spacing.hpp"
#include "pack.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A layer in each lane, and a pack for each label. Rows are read in the order of memory.
template <class Source, class Reducer>
class LayersByLabel {
  static constexpr int streams = Source::streams;
  using Row = typename Source::Row;
  using Packed = Pack<Reducer>;

  static constexpr Index rows_at_once = 16;
  static constexpr Index rows_ahead = 64;
  static constexpr u32 most_steps = 128 * chunk;

  /// A state may take only so many steps, and none after a merge. So each pack of the Block has a
  /// second in the workspace, with all that it took earlier. With many labels most are never used.
  struct Workspace {
    explicit Workspace(const Block& block)
        : nothing(static_cast<Packed*>(block.workspace)),
          earlier(nothing + 1),
          steps(reinterpret_cast<u32*>(earlier + block.labelling->count)) {}

    Packed* nothing;
    Packed* earlier;
    u32* steps;  ///< Of both packs of each label.
  };

 public:
  using States = Packed;

  static Index workspace_size(const Block& block) {
    return Index{sizeof(Packed)} + block.labelling->count * Index{sizeof(Packed) + sizeof(u32)};
  }

  static void reduce(const Block& block) {
    switch (block.labelling->step) {
      case Labelling::Step::open:
        open(block);
        break;
      case Labelling::Step::take:
        take(block);
        break;
      case Labelling::Step::close:
        close(block);
        break;
    }
  }

 private:
  static void open(const Block& block) {
    const Workspace room(block);
    new (Room{room.nothing}) Packed;
    room.nothing->reducer.start(*block.arguments, nullptr);
    room.nothing->offered = most_steps;  // What it will have had, unless it is closed first.
    for (Index label = 0; label < block.labelling->count; ++label) {
      static_cast<Packed*>(block.states)[label] = *room.nothing;
      room.steps[label] = 0;
    }
  }

  static void close(const Block& block) {
    const Workspace room(block);
    for (Index label = 0; label < block.labelling->count; ++label) {
      Packed& pack = static_cast<Packed*>(block.states)[label];
      pack.offered = room.steps[label] % most_steps;
      if (room.steps[label] < most_steps) continue;
      room.earlier[label].merge_by_call(pack, *block.arguments);
      pack = room.earlier[label];
    }
  }

  static void take(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Workspace room(block);
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);
    const Spacing<streams> spacing(block.output_strides, block.outputs);
    const bool adjacent = block.labelling->adjacent;
    const Index length = block.length;
    auto* const packs = static_cast<Packed*>(block.states);

    Row rows[rows_at_once];
    for (Index first = 0; first < length; first += rows_at_once) {
      const Index count = lesser(rows_at_once, length - first);
      const Member* const labels = block.members + first;
      if (!any(mask(load_lanes(labels) != no_label))) continue;
      read_rows(rows, count, origin.moved(strides, first), strides, spacing, adjacent);
      for (Index r = 0; r < count; ++r) {
        const Member label = labels[r];
        if (label == no_label) continue;
        take_row(packs[label].reducer, rows[r], arguments);
        const u32 steps = ++room.steps[label];
        if (steps % chunk != 0) continue;
        packs[label].reducer.flush((steps - 1) % most_steps + 1);
        if (steps % most_steps != 0) continue;
        if (steps == most_steps) {
          room.earlier[label] = packs[label];
        } else {
          room.earlier[label].merge_by_call(packs[label], *block.arguments);
        }
        packs[label] = *room.nothing;
      }
    }
  }

  static void read_rows(Row* rows, Index count, const Cursor<streams>& first,
                        const Cursor<streams>& strides, const Spacing<streams>& spacing,
                        bool adjacent) {
    Index r = 0;
    for (; Source::light && adjacent && r + 4 <= count; r += 4) {
      const auto at = first.moved(strides, r);
      if (r % 8 == 0)
        spacing.template prefetch<Cache::first>(at.moved(strides, rows_ahead), Source::views);
      read_four<Source>(rows + r, at, spacing);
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
