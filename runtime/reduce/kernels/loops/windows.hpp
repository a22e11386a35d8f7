#pragma once

#include "pack.hpp"
#include "segment.hpp"

// Since nothing is subtracted, any mergeable reducer works, and a value that has left a window
// leaves no trace. Snapshots halve the time of sums and variances, against a full merge at each
// step.
namespace kernkeep::kernels {

/// Windows for a mergeable reducer. Nothing is ever subtracted: a window is the state of its rows
/// before the segment, merged with that of its rows in it. One scan backward finds the former for
/// every window, and one scan forward the latter.
template <bool adjacent, class Source, class Reducer>
class MergedWindows {
  using Rows = SegmentRows<Source, adjacent>;
  using Snapshot = typename Reducer::Snapshot;

 public:
  using States = Pack<Reducer>;

  static Index workspace_size(const Block& block) {
    const Segment& segment = *block.segment;
    return Index{sizeof(Workspace)} +
           (segment.leaving_end - segment.leaving_begin) * Index{sizeof(Snapshot)};
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Segment segment = *block.segment;
    auto* const states = static_cast<States*>(block.states);
    Workspace& room = *static_cast<Workspace*>(block.workspace);
    for_each_pack<Source, adjacent>(block, [&](const Rows& rows, Index pack) {
      if (segment.only_totals) return find_total(rows, segment, states[pack], room, arguments);
      scan_backward(rows, segment, room, arguments);
      if (states) add_middle(states[pack].reducer, segment, room, arguments);
      scan_forward(rows, segment, states ? states[pack].offered : Vec<Index>{}, room, arguments);
    });
  }

 private:
  struct Workspace {
    // These two are used only if they are too large for registers.
    Reducer reducer;
    Snapshot window;
    /// The first of many. Number `n` is that of the last `n` leaving rows, and of the middle.
    Snapshot first_earlier;

    Snapshot& earlier(Index n) { return (&first_earlier)[n]; }
  };

  static void find_total(const Rows& rows, const Segment& segment, States& total, Workspace& room,
                         const Arguments& arguments) {
    const auto read = [&](Index row) {
      rows.template prefetch<false>(row);
      return rows.read(row);
    };
    Local<Reducer> reducer = start<Reducer>(arguments, &room.reducer);
    take_steps(reducer, 0, segment.entering, arguments, read);
    total.reducer = reducer;
    total.offered = segment.entering;
  }

  static void scan_backward(const Rows& rows, const Segment& segment, Workspace& room,
                            const Arguments& arguments) {
    const Index leaving = segment.leaving_end - segment.leaving_begin;
    const auto read = [&](Index step) { return rows.read(segment.leaving_end - 1 - step); };
    Local<Reducer> reducer = start<Reducer>(arguments, &room.reducer);
    reducer.take_snapshot(room.earlier(0));
    for (Index begin = 0; begin < leaving; begin += chunk) {
      const Index end = lesser(begin + chunk, leaving);
      begin_chunk(reducer, begin, end, read, all_present);
      for (Index step = begin; step < end; ++step) {
        if (adjacent) rows.template prefetch<false>(segment.leaving_end - 1 - step);
        reducer.step(read(step), every_lane, arguments);
        reducer.take_snapshot(room.earlier(step + 1));
      }
    }
  }

  static void add_middle(const Reducer& state, const Segment& segment, Workspace& room,
                         const Arguments& arguments) {
    Local<Snapshot> middle = blank<Snapshot>(&room.window);
    state.take_snapshot(middle);
    for (Index n = 0; n <= segment.leaving_end - segment.leaving_begin; ++n) {
      room.earlier(n).merge(middle, arguments);
    }
  }

  static void scan_forward(const Rows& rows, const Segment& segment, Vec<Index> in_middle,
                           Workspace& room, const Arguments& arguments) {
    const auto read = [&](Index row) { return rows.read(row); };
    Local<Reducer> reducer = start<Reducer>(arguments, &room.reducer);
    Local<Snapshot> window = blank<Snapshot>(&room.window);
    for (Index begin = 0; begin < segment.results_end; begin += chunk) {
      const Index end = lesser(begin + chunk, segment.results_end);
      begin_chunk(reducer, begin, lesser(end, segment.entering), read, all_present);
      for (Index row = begin; row < end; ++row) {
        rows.template prefetch<true>(row);
        if (row < segment.entering) reducer.step(read(row), every_lane, arguments);
        if (row < segment.results_begin) continue;

        const auto leaving = greater<Index>(0, segment.leaving_end - window_begin(segment, row));
        reducer.take_snapshot(window);
        window.merge(room.earlier(leaving), arguments);
        window.template finish<true>(rows.place(row),
                                     in_middle + (leaving + lesser(row + 1, segment.entering)));
      }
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
