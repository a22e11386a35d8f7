#pragma once

#include "segment.hpp"

namespace kernkeep::kernels {

/// Windows for a function of all the values, which must be given each window anew.
template <class Source, class Reducer>
struct GatheredWindows {
  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.segment->size, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Segment segment = *block.segment;
    for_each_pack<Source, false>(block, [&](const auto& rows, Index /*pack*/) {
      for (Index row = segment.results_begin; row < segment.results_end; ++row) {
        const Index begin = window_begin(segment, row);
        const Index end = window_end(segment, row);
        Local<Reducer> reducer = start<Reducer>(arguments, block.workspace);
        for (Index i = begin; i < end; ++i) reducer.step(rows.read(i), every_lane, arguments);
        reducer.template finish<true>(rows.place(row), end - begin);
      }
    });
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using windows_gathered = kernels::GatheredWindows<Source, Reducer>;
}  // namespace kernkeep::words
