#pragma once

#include "../reducers/results.hpp"
#include "../simd/spacing.hpp"
#include "steps.hpp"

// What the loop shapes for windows share: a line in each lane, read row by row through a Segment.
//
// Lanes that are not adjacent are read and written one value at a time. Transposing chunks through
// a buffer was no faster.
namespace kernkeep::kernels {

/// The rows of one pack in one segment.
template <class Source, bool adjacent>
struct SegmentRows {
  using Offsets = Cursor<Source::streams>;
  /// With the first result, whose cache lines are as slow to get as those of the values.
  using Fetched = Cursor<Source::streams + 1>;

  const Spacing<Source::streams>& spacing;
  Offsets first;
  Offsets strides;
  Fetched ahead;  ///< Where row 0 would be, of what is worth prefetching.
  Fetched ahead_strides;
  Fetched turn_strides;
  Fetched to_second_line;
  Place first_place;

  typename Source::Row read(Index row) const {
    const Offsets at = first.moved(strides, row);
    if constexpr (adjacent) {
      return Source::read(Contiguous<Source::streams, Does::load>{at, 0, spacing.strides});
    } else {
      return Source::read(Strided<Source::streams>{at, spacing});
    }
  }

  /// Two cache lines of each stream.
  template <bool with_result>
  void prefetch(Index row) const {
    const Index turn = adjacent ? 0 : row & 7;
    const Fetched at = ahead.moved(ahead_strides, row).moved(turn_strides, turn);
#pragma unroll
    for (int s = 0; s < Source::streams + int{with_result}; ++s) {
      if (s == Source::views && Source::positioned) continue;
      kernels::prefetch(at.at[s]);
      kernels::prefetch(at.at[s] + to_second_line.at[s]);
    }
  }

  /// Of the results of the windows that end at `row`.
  Place place(Index row) const {
    Place place = first_place;
    place.group += row;
    if (adjacent) place.count = lanes;
    return place;
  }
};

/// Calls `visit(rows, number)` for each pack of each of the block's segments, which it numbers.
template <class Source, bool adjacent>
void for_each_pack(const Block& block, auto visit) {
  using Rows = SegmentRows<Source, adjacent>;
  using Offsets = typename Rows::Offsets;
  using Fetched = typename Rows::Fetched;
  const Spacing<Source::streams> spacing(block.output_strides, block.outputs);
  const Offsets strides = Offsets::from(block.strides);
  const Fetched row_strides = Fetched::from(block.strides);
  const Fetched lane_strides = Fetched::from(block.output_strides);
  const Index packs = pack_count(block);
  // A row prefetches for a later row: all of it if its lanes are adjacent, and else two lanes in
  // their turn. But segments side by side fill their memory, so the next pack comes in that order.
  const bool dense = !adjacent && lane_strides.at[0] == block.length * row_strides.at[0];
  const auto times = [](const Fetched& each, Index count) { return Fetched{}.moved(each, count); };
  const Fetched ahead_strides = times(row_strides, dense ? lanes : 1);
  const Fetched turn_strides = times(lane_strides, dense ? 0 : 2);
  const Fetched to_second_line =
      dense ? times(row_strides, lanes / 2) : times(lane_strides, adjacent ? lanes / 2 : 1);
  const Index rows_ahead = dense ? 0 : block.sweep;
  const Index packs_ahead = dense ? 1 : block.lead;

  for (Index run = 0; run < block.runs; ++run) {
    for (Index pack = 0; pack < packs; ++pack) {
      const Index row = run * block.length;
      Place place = Place::of_pack(block, pack);
      place.group = row;
      const Offsets first = Offsets::from(block.origin)
                                .moved(strides, row)
                                .moved(spacing.strides, place.first_output);
      const Fetched ahead = Fetched::from(block.origin)
                                .moved(row_strides, row + rows_ahead)
                                .moved(lane_strides, place.first_output + packs_ahead * lanes);
      visit(
          Rows{spacing, first, strides, ahead, ahead_strides, turn_strides, to_second_line, place},
          run * packs + pack);
    }
  }
}

/// The first row with a value in the window that ends at `row`.
inline Index window_begin(const Segment& segment, Index row) {
  return greater(segment.leaving_begin, row + 1 - segment.size);
}

/// One past the last.
inline Index window_end(const Segment& segment, Index row) {
  return segment.entering > 0 ? lesser(row + 1, segment.entering) : segment.leaving_end;
}

}  // namespace kernkeep::kernels
