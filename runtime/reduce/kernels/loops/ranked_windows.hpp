#pragma once

#include "../reducers/ranks.hpp"
#include "../simd/radix_sort.hpp"
#include "../simd/rank_set.hpp"
#include "segment.hpp"

namespace kernkeep::kernels {

/// Long windows for Quantiles, on one segment of one line. Its values are sorted once, and a window
/// is then a set of their ranks, in which a quantile moves about one member at each row.
template <class Source, class Quantiles>
class RankedWindows {
  using Key = typename Quantiles::Key;
  using Item = KeyedRow<Key>;
  using Offsets = Cursor<Source::streams>;

 public:
  static Index workspace_size(const Block& block) {
    const Index rows = row_count(*block.segment) + lanes;
    return RankSet::words_for(rows) * 8 + radix_counters<Key> * 4 +
           rows * Index{2 * sizeof(Item) + sizeof(u32)};
  }

  static void reduce(const Block& given) {
    Block block = given;
    block.output_strides = block.strides;  // The lanes lie along the line.
    const Index rows = row_count(*block.segment) + lanes;
    auto* const words = static_cast<u64*>(block.workspace);
    auto* const counters = reinterpret_cast<u32*>(words + RankSet::words_for(rows));
    u32* const ranks = counters + radix_counters<Key>;
    auto* const items = reinterpret_cast<Item*>(ranks + rows);

    const u32 size = collect(block, items, ranks);
    const Item* const sorted = radix_sort(items, items + rows, size, counters);
    for (u32 i = 0; i < size; ++i) ranks[sorted[i].row] = i + 1;
    for (Index which = 0; which < Quantiles::fraction_count(*block.arguments); ++which) {
      slide(block, which, Window{RankSet(words, size), sorted, size + 1}, ranks);
    }
  }

 private:
  // In place of a rank, for a row whose value is not taken, or is a NaN that spoils its windows.
  static constexpr u32 left_out = 0;
  static constexpr u32 spoils = highest<u32>;

  struct Window {
    RankSet members;
    const Item* sorted;
    u64 mark;  ///< A member, or the end.
    Index below_mark = 0;
    Index count = 0;
    Index nans = 0;

    void enter(u32 rank) {
      if (rank == left_out || rank == spoils) {
        nans += rank == spoils ? 1 : 0;
        return;
      }
      members.insert(rank);
      ++count;
      below_mark += rank < mark ? 1 : 0;
    }

    void leave(u32 rank) {
      if (rank == left_out || rank == spoils) {
        nans -= rank == spoils ? 1 : 0;
        return;
      }
      members.erase(rank);
      --count;
      below_mark -= rank < mark ? 1 : 0;
      if (rank == mark) mark = members.nearest<true>(mark);
    }

    /// The key that `lower` others are below.
    Key seek(Index lower) {
      for (; below_mark > lower; --below_mark) mark = members.nearest<false>(mark);
      for (; below_mark < lower; ++below_mark) mark = members.nearest<true>(mark);
      return sorted[mark - 1].key;
    }

    Key after_mark() const { return sorted[members.nearest<true>(mark) - 1].key; }
  };

  static Index row_count(const Segment& segment) {
    return window_end(segment, segment.results_end) - segment.leaving_begin;
  }

  /// Lists the values that have a rank, and returns their number. Marks the other rows in `ranks`.
  static u32 collect(const Block& block, Item* items, u32* ranks) {
    const Index rows = row_count(*block.segment);
    const Offsets strides = Offsets::from(block.strides);
    const Offsets first = Offsets::from(block.origin).moved(strides, block.segment->leaving_begin);
    Spacing<Source::streams> spacing(block.strides, lanes);
    u32 size = 0;
    for (Index row = 0; row < rows; row += lanes) {
      const auto present = lesser<Index>(lanes, rows - row);
      if (present < lanes) spacing = {block.strides, present};
      const auto values =
          Source::read(Strided<Source::streams, true>{first.moved(strides, row), spacing});
      const Mask keep = Quantiles::takes(values);
      const Mask spoilt = keep & is_nan(values.value);
      const Vec<u32> marks = select(spoilt, splat(spoils), splat(left_out));
      const Vec<u32> ranked = convert<u32>(keep & ~spoilt) & 1U;
      const Vec<Key> keys = Quantiles::keys_of(values);
      __builtin_memcpy(ranks + row, &marks, sizeof marks);
      Key each_key[lanes];
      u32 each_ranked[lanes];
      __builtin_memcpy(each_key, &keys, sizeof keys);
      __builtin_memcpy(each_ranked, &ranked, sizeof ranked);
      for (Index lane = 0; lane < present; ++lane) {
        items[size] = {each_key[lane], static_cast<u32>(row + lane)};
        size += each_ranked[lane];
      }
    }
    return size;
  }

  /// Writes one quantile of every window.
  static void slide(const Block& block, Index which, Window window, const u32* ranks) {
    const Segment segment = *block.segment;
    const f64 fraction = Quantiles::fraction(*block.arguments, which).value;
    const RankRule* const rule = Quantiles::rule(*block.arguments, which);
    const Index end = window_end(segment, segment.results_end);
    const auto rank_at = [&](Index row) {
      return row >= segment.leaving_begin && row < end ? ranks[row - segment.leaving_begin]
                                                       : left_out;
    };
    for (Index row = window_begin(segment, segment.results_begin - 1); row < segment.results_begin;
         ++row) {
      window.enter(rank_at(row));
    }

    for (Index first = segment.results_begin; first < segment.results_end; first += lanes) {
      const Place place{block, lesser<Index>(lanes, segment.results_end - first), first};
      Key lower[lanes]{};
      Key upper[lanes]{};
      f64 rest[lanes]{};
      Index count[lanes]{};
      i8 spoilt[lanes]{};
      for (Index lane = 0; lane < lanes; ++lane) {
        if (lane < place.count) {
          window.leave(rank_at(first + lane - segment.size));
          window.enter(rank_at(first + lane));
        }
        count[lane] = window.count + window.nans;
        spoilt[lane] = window.nans == 0 ? 0 : -1;
        if (window.count == 0) continue;
        const Ranks wanted(window.count, fraction, rule);
        lower[lane] = window.seek(wanted.lower);
        upper[lane] = wanted.upper == wanted.lower ? lower[lane] : window.after_mark();
        rest[lane] = wanted.rest;
      }
      Quantiles::write(place, which, {load_lanes(lower), load_lanes(upper)}, load_lanes(rest),
                       load_lanes(count), load_lanes(spoilt));
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using windows_ranked = kernels::RankedWindows<Source, Reducer>;
}  // namespace kernkeep::words
