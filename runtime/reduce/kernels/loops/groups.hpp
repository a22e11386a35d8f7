#pragma once

#include "../reducers/results.hpp"
#include "../simd/access.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A short group in each lane, for one layer.
template <LoopShape shape, class Source, class Reducer>
struct AcrossGroups {
  static constexpr int streams = Source::streams;

  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.length, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);

    for (const Batch* batch = block.batches; batch != block.batches + block.batch_count; ++batch) {
      const Member* members = block.members + batch->first;
      const Vec<i32> sizes = reinterpret<i32>(load_lanes(batch->sizes));
      const auto read = [&](Index i) {
        // The indices are read once. Unless they bypass the caches, they push the values out.
        __builtin_prefetch(members + (i + 32) * lanes, 0, 0);
        return Source::read(
            Listed<streams, shape == LoopShape::groups>{origin, strides, members + i * lanes});
      };
      const auto present = [&](Index i) { return mask(sizes > static_cast<i32>(i)); };
      Local<Reducer> reducer = start<Reducer>(arguments, block.workspace);
      take_steps(reducer, 0, batch->longest, arguments, read, present);
      const Place place{.block = block, .count = batch->count, .groups = batch->groups};
      reducer.template finish<false>(place, convert<Index>(sizes));
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using groups = kernels::AcrossGroups<kernels::LoopShape::groups, Source, Reducer>;
template <class Source, class Reducer>
using groups_strided = kernels::AcrossGroups<kernels::LoopShape::groups_strided, Source, Reducer>;
}  // namespace kernkeep::words
