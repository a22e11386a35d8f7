#pragma once

#include "access.hpp"
#include "pack.hpp"

namespace kernkeep::kernels {

/// A short group in each lane, for one layer.
template <class Source, class Reducer>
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
      auto reducer = start<Reducer>(arguments, block.workspace);
      in_chunks(reducer, 0, batch->longest, [&](Index i) {
        const auto row = Source::read(Listed<streams>{origin, strides, members + i * lanes});
        reducer.step(row, mask(sizes > static_cast<i32>(i)), arguments);
      });
      const Place place{.block = block, .count = batch->count, .groups = batch->groups};
      reducer.template finish<false>(place, convert<Index>(sizes));
    }
  }
};

/// A layer in each lane, for short groups. Each node of a window is gathered from the layers once;
/// after that, a member of any group costs one vector load.
template <class Source, class Reducer>
struct AcrossLayers {
  static constexpr int streams = Source::streams;
  using Row = typename Source::Row;

  static Index staged_size(const Block& block) {
    return (block.window->node_count * Index{sizeof(Row)} + alignment - 1) & -alignment;
  }

  static Index workspace_size(const Block& block) {
    return staged_size(block) + Reducer::workspace_size(block.length, *block.arguments);
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Window window = *block.window;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);
    const Index layers = block.outputs;
    const Spacing<streams> spacing(block.output_strides, layers);

    auto* staged = static_cast<Row*>(block.workspace);
    for (Index n = 0; n < window.node_count; ++n) {
      const auto node = origin.moved(strides, window.nodes[n]);
      staged[n] = Source::read(Strided<streams, true>{node, spacing});
    }

    void* workspace = static_cast<char*>(block.workspace) + staged_size(block);
    const unsigned short* slots = window.slots;
    for (Index g = 0; g < window.group_count; ++g) {
      const auto [group, size] = window.groups[g];
      auto reducer = start<Reducer>(arguments, workspace);
      in_chunks(reducer, 0, size,
                [&](Index i) { reducer.step(staged[slots[i]], every_lane, arguments); });
      reducer.template finish<false>({.block = block, .count = layers, .group = group},
                                     Index{size});
      slots += size;
    }
  }
};

}  // namespace kernkeep::kernels
