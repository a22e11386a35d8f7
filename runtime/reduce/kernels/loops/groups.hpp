#pragma once

#include "../reducers/results.hpp"
#include "../simd/access.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A short group in each lane, for one layer.
template <LoopShape shape, class Source, class Reducer>
struct AcrossGroups {
  static constexpr int streams = Source::streams;
  static constexpr Index batches_ahead = 4;

  static Index workspace_size(const Block& block) {
    return Reducer::workspace_size(block.length, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);

    for (const Batch* batch = block.batches; batch != block.batches + block.batch_count; ++batch) {
      // Scattered members push the batches out of the caches.
#pragma unroll
      for (Index line = 0; line < 3; ++line)
        prefetch(reinterpret_cast<Index>(batch) + batches_ahead * Index{sizeof(Batch)} +
                 line * cache_line);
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
      const Index shortest = batch->sizes[0];
      const Index longest = batch->longest;
      for (Index i = 0; i < longest;) {
        for (const Index stop = begin_chunk(reducer, i, longest, read, present); i < stop; ++i) {
          const auto row = read(i);
          if (i < shortest) [[likely]] {
            reducer.step(row, every_lane, arguments);
          } else {
            reducer.step(row, present(i), arguments);
          }
        }
      }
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
