#pragma once

#include "../simd/spacing.hpp"
#include "pack.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A result in each lane, and a row of them at each step. A few rows are swept from end to end
/// before the next few, so that memory is read in long runs while the states stay in cache.
template <LoopShape shape, class Source, class Reducer>
class Across {
  static constexpr int streams = Source::streams;
  using Offsets = Cursor<streams>;

 public:
  using States = Pack<Reducer>;

  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.runs, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Offsets::from(block.origin);
    const Spacing<streams> spacing(block.output_strides, block.outputs);
    const Index rows = block.runs;
    const Index packs = pack_count(block);
    const Index last_pack = block.last_pack;
    auto* states = static_cast<Pack<Reducer>*>(block.states);
    Columns columns{spacing, block.run_offsets, block.lead != 0, block.dense_lead};

    // Past the last pack, prefetching goes on in later sweeps, as if all rows were evenly spaced.
    Offsets ahead = Offsets{}.moved(spacing.strides, block.lead * lanes);
    Offsets wrap{};
    Index turn = packs;
    if (Reducer::mergeable && rows > block.sweep) {
      wrap = columns.offsets_of(block.sweep)
                 .moved(columns.offsets_of(0), -1)
                 .moved(spacing.strides, -packs * lanes);
      ahead = ahead.moved(wrap, block.lead / packs);
      turn = packs - block.lead % packs;
    }

    Index end = 0;
    do {  // Even with no rows, there are results.
      const Index begin = end;
      end = Reducer::mergeable ? lesser(rows, begin + block.sweep) : rows;
      columns.ahead = ahead;
      for (Index p = 0; p < packs; ++p) {
        if (p == turn) columns.ahead = ahead.moved(wrap);
        columns.first = origin.moved(spacing.strides, lesser(p * lanes, last_pack));
        if constexpr (Reducer::mergeable) {
          if (begin == 0) {
            states[p].reducer = start<Reducer>(arguments, block.workspace);
            states[p].offered = rows;
            prefetch_results(block, p);
          }
          take(states[p].reducer, columns, begin, end, arguments);
        } else {
          auto reducer = start<Reducer>(arguments, block.workspace);
          take(reducer, columns, begin, end, arguments);
          reducer.template finish<true>(Place::of_pack(block, p), rows);
        }
      }
    } while (end < rows);
  }

 private:
  /// Those of one pack.
  struct Columns {
    const Spacing<streams>& spacing;
    const Index* row_offsets;
    bool prefetches;
    Index dense_lead;
    Offsets first{};
    Offsets ahead{};

    Offsets offsets_of(Index row) const { return Offsets::from(row_offsets + row * streams); }

    /// Prefetches for `count` rows, and gives the start of the first. Eight rows of adjacent values
    /// share their cache lines.
    template <int count = 1>
    Offsets visit(Index row) const {
      const Offsets at = first.moved(offsets_of(row));
      if (shape != LoopShape::across && Source::views == 1 && dense_lead != 0) {
        // As much as these rows read. Asked for all at once, a pack's lines would stall the loads.
        const Index start = first.at[0] + dense_lead + offsets_of(row).at[0] * lanes;
#pragma unroll
        for (Index bytes = 0; bytes < count * Index{sizeof(Bits<typename Source::Type>)};
             bytes += cache_line) {
          prefetch(start + bytes);
        }
      } else if (shape == LoopShape::across_strided ||
                 (shape == LoopShape::across_rows && row % 8 == 0)) {
        if (prefetches) spacing.prefetch(at.moved(ahead), Source::views);
      }
      return at;
    }

    typename Source::Row read(Index row) const {
      if constexpr (shape == LoopShape::across) {
        return Source::read(Contiguous<streams>{visit(row), 0, spacing.strides, ahead});
      } else {
        return Source::read(Strided<streams>{visit(row), spacing});
      }
    }

    typename Source::Row read_of_four(Index row, int later) const {
      if constexpr (shape == LoopShape::across) {
        if (later == 0) {
#pragma unroll
          for (Index k = 0; k < 4; ++k) {
            Source::read(Contiguous<streams, Does::prefetch>{visit(row + k), 0, {}, ahead});
          }
        }
        return Source::read(
            Contiguous<streams, Does::load>{visit(row + later), 0, spacing.strides});
      } else {
        const Offsets at = later == 0 ? visit<4>(row) : first.moved(offsets_of(row));
        return Source::read(Transposed<streams>{at, spacing, later});
      }
    }
  };

  /// Short rows are finished soon, and nothing else is read meanwhile.
  static void prefetch_results(const Block& block, Index pack) {
    const Index stride = block.output_strides[streams];
    const Index first = block.origin[streams] + pack * lanes * stride;
    prefetch<Cache::first>(first);
    prefetch<Cache::first>(first + lanes / 2 * stride);
  }

  /// In place, so that members which these rows do not touch are neither loaded nor stored.
  static void take(Reducer& __restrict reducer, const Columns& columns, Index begin, Index end,
                   const Arguments& arguments) {
    const auto read = [&](Index row) { return columns.read(row); };
    if constexpr (shape != LoopShape::across_strided && Source::light) {
      take_rows<Lanes::own_results>(
          reducer, begin, end, arguments, read,
          [&](Index row, int later) { return columns.read_of_four(row, later); });
    } else {
      take_steps(reducer, begin, end, arguments, read);
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using across = kernels::Across<kernels::LoopShape::across, Source, Reducer>;
template <class Source, class Reducer>
using across_strided = kernels::Across<kernels::LoopShape::across_strided, Source, Reducer>;
template <class Source, class Reducer>
using across_rows = kernels::Across<kernels::LoopShape::across_rows, Source, Reducer>;
}  // namespace kernkeep::words
