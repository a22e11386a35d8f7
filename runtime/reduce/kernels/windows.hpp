#pragma once

#include "pack.hpp"
#include "segment.hpp"

namespace kernkeep::kernels {

/// Windows for a mergeable reducer. Nothing is ever subtracted: a window is the state of its rows
/// before the segment, merged with that of its rows in it. One scan backward finds the former for
/// every window, and one scan forward the latter.
template <bool adjacent, class Source, class Reducer>
class MergedWindows {
  using Rows = SegmentRows<Source, adjacent>;

 public:
  using States = Pack<Reducer>;

  static Index workspace_size(const Block& block) {
    const Segment& segment = *block.segment;
    return (3 + segment.leaving_end - segment.leaving_begin) * Index{sizeof(Reducer)};
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Segment segment = *block.segment;
    auto* const states = static_cast<States*>(block.states);
    auto* const room = static_cast<Reducer*>(block.workspace);
    for_each_pack<Source, adjacent>(block, [&](const Rows& rows, Index pack) {
      States* const middle = states && !segment.only_totals ? states + pack : nullptr;
      scan_backward(rows, segment, middle, room, arguments);
      scan_forward(rows, segment, middle ? middle->offered : Vec<Index>{},
                   segment.only_totals ? states + pack : nullptr, room, arguments);
    });
  }

 private:
  /// The workspace holds two reducers that are too large for registers, and then these. Number `n`
  /// is the state of the last `n` leaving rows, and of the middle.
  static Reducer* earlier(Reducer* room) { return room + 2; }

  static void take(Reducer& reducer, const Rows& rows, Index step, Index row,
                   const Arguments& arguments) {
    const typename Source::Row values = rows.read(row);
    take_steps(reducer, step, step + 1, arguments, [&](Index) { return values; }, all_present);
  }

  static void scan_backward(const Rows& rows, const Segment& segment, const States* middle,
                            Reducer* room, const Arguments& arguments) {
    const Index leaving = segment.leaving_end - segment.leaving_begin;
    Local<Reducer> reducer = start<Reducer>(arguments, room);
    earlier(room)[0] = reducer;
    for (Index step = 0; step < leaving; ++step) {
      take(reducer, rows, step, segment.leaving_end - 1 - step, arguments);
      earlier(room)[step + 1] = reducer;
    }
    for (Index n = 0; middle && n <= leaving; ++n) {
      earlier(room)[n].merge(middle->reducer, arguments);
    }
  }

  static void scan_forward(const Rows& rows, const Segment& segment, Vec<Index> in_middle,
                           States* total, Reducer* room, const Arguments& arguments) {
    Local<Reducer> reducer = start<Reducer>(arguments, room);
    const Index end = total ? segment.entering : segment.results_end;
    for (Index row = 0; row < end; ++row) {
      rows.prefetch(row);
      if (row < segment.entering) take(reducer, rows, row, row, arguments);
      if (total || row < segment.results_begin) continue;

      const Index leaving = -lesser<Index>(0, window_begin(segment, row) - segment.leaving_end);
      Local<Reducer> window = blank<Reducer>(room + 1);
      window = earlier(room)[leaving];
      window.merge(reducer, arguments);
      window.template finish<true>(rows.place(row),
                                   in_middle + (leaving + lesser(row + 1, segment.entering)));
    }
    if (total) {
      total->reducer = reducer;
      total->offered = segment.entering;
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using windows = kernels::MergedWindows<true, Source, Reducer>;
template <class Source, class Reducer>
using windows_strided = kernels::MergedWindows<false, Source, Reducer>;
}  // namespace kernkeep::words
