#pragma once

#include "../reducers/results.hpp"
#include "../simd/spacing.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// A layer in each lane, for short groups. Each node of a patch is gathered from the layers once;
/// after that, a member of any group costs one vector load.
template <class Source, class Reducer>
struct AcrossLayers {
  static constexpr int streams = Source::streams;
  /// The weight of an entry is not its node's, so it joins the row later.
  using Nodes = Either<Source::by_entry, typename Source::Unweighted, Source>;
  using Row = typename Nodes::Row;

  static Index staged_size(const Block& block) {
    return (block.patch->node_count * Index{sizeof(Row)} + alignment - 1) & -alignment;
  }

  static Index workspace_size(const Block& block) {
    return staged_size(block) + Reducer::workspace_size(block.length, *block.arguments);
  }

  /// Eight neighbours share a cache line in each layer, so each need prefetch only two layers.
  static void prefetch_in_turn(const Index (&layers)[lanes], Index address, Index turn) {
    prefetch(address + layers[turn & 7]);
    prefetch(address + layers[(turn & 7) + 8]);
  }

  static void stage(Row* staged, const Patch& patch, const Cursor<streams>& origin,
                    const Cursor<streams>& strides, const Spacing<streams>& spacing) {
    const auto prefetch_for = [&](Index n) {
      const auto later = origin.moved(strides, patch.nodes[n + node_lookahead]);
      for (int s = 0; s < Source::views; ++s) prefetch_in_turn(spacing.offsets[s], later.at[s], n);
    };
    const bool by_four = reads_by_four<Nodes>(strides);
    for (Index n = 0; n < patch.node_count;) {
      const auto node = origin.moved(strides, patch.nodes[n]);
      if (by_four && n + 4 <= patch.node_count && patch.nodes[n + 3] - patch.nodes[n] == 3) {
#pragma unroll
        for (Index k = 0; k < 4; ++k) prefetch_for(n + k);
        read_four<Nodes>(staged + n, node, spacing);
        n += 4;
      } else {
        prefetch_for(n);
        staged[n++] = Nodes::read(Strided<streams, true>{node, spacing});
      }
    }
  }

  static typename Source::Row entry(const Row* staged, const Cursor<streams>& origin,
                                    const unsigned short* slot) {
    const Row& node = staged[*slot];
    if constexpr (Source::by_entry) {
      using Weights = typename Source::Weights;
      const Index address = Weights::address(origin.at[Weights::entry_stream], slot);
      return {node.value, node.where, splat<f64>(load<typename Weights::Type>(address)),
              node.position};
    } else {
      return node;
    }
  }

  static void reduce(const Block& block) {
    const Arguments arguments = *block.arguments;
    const Patch patch = *block.patch;
    const auto origin = Cursor<streams>::from(block.origin);
    const auto strides = Cursor<streams>::from(block.strides);
    const Index layers = block.outputs;
    const Spacing<streams> spacing(block.output_strides, layers);

    auto* staged = static_cast<Row*>(block.workspace);
    stage(staged, patch, origin, strides, spacing);

    void* workspace = static_cast<char*>(block.workspace) + staged_size(block);
    const Spacing<1> results(block.output_strides + streams, layers);
    const unsigned short* slots = patch.slots;
    for (Index g = 0; g < patch.group_count; ++g) {
      const auto [group, size] = patch.groups[g];
      const Index later = block.origin[streams] + (patch.next_group + g) * block.strides[streams];
      prefetch_in_turn(results.offsets[0], later, g);
      Local<Reducer> reducer = start<Reducer>(arguments, workspace);
      const auto read = [&](Index i) { return entry(staged, origin, slots + i); };
      take_steps(reducer, 0, size, arguments, read);
      reducer.template finish<false>({.block = block, .count = layers, .group = group},
                                     Index{size});
      slots += size;
    }
  }
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, class Reducer>
using stack = kernels::AcrossLayers<Source, Reducer>;
}  // namespace kernkeep::words
