#pragma once

#include <bit>
#include <cstring>
#include <vector>

#include "reduce/axes/tiling.hpp"
#include "reduce/call/team.hpp"

namespace kernkeep::inline v1::engine {

/// A tree of merges, cut at one depth so that threads can share tiles that are too few to share
/// out. The merges above the cut are the tree's own, so the cut changes no bit.
///
/// `Tree` has `whole()`, `is_leaf(span)` and `halves(span)`.
template <class Tree>
class Subtrees {
 public:
  /// Cuts deep enough for `tasks`, which are more than `tiles`.
  Subtrees(const Tree& tree, Index tiles, Index tasks)
      : tree_(tree), tiles_(tiles), depth_(depth_for(tiles, tasks)) {
    list(tree.whole(), depth_);
  }

  /// `tile_at(number)` reduces, merges and finishes states of up to `most_states_size` bytes.
  void run(Team& team, Index most_states_size, const auto& tile_at) const {
    const Index count = std::ssize(spans_);
    const Index room = count * most_states_size;
    Scratch shared;
    auto* const states = static_cast<char*>(shared.reserve(tiles_ * room));

    team.for_each(tiles_ * count, [&](Index task, Worker& worker) {
      auto tile = tile_at(task / count);
      std::memcpy(states + task / count * room + task % count * tile.states_size(),
                  tile.reduce_subtree(spans_[task % count], worker), tile.states_size());
    });
    for (Index number = 0; number < tiles_; ++number) {
      auto tile = tile_at(number);
      merge(tile, tree_.whole(), depth_, states + number * room);
      tile.finish(states + number * room, team.leader());
    }
  }

 private:
  static int depth_for(Index tiles, Index tasks) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((tasks - 1) / tiles)));
  }

  void list(Span span, int depth) {
    if (depth == 0 || tree_.is_leaf(span)) {
      spans_.push_back(span);
      return;
    }
    const auto [first, second] = tree_.halves(span);
    list(first, depth - 1);
    list(second, depth - 1);
  }

  /// Merges the states of the subtrees of `span` into the first of them, and returns their end.
  char* merge(const auto& tile, Span span, int depth, char* states) const {
    if (depth == 0 || tree_.is_leaf(span)) return states + tile.states_size();
    const auto [first, second] = tree_.halves(span);
    char* const later = merge(tile, first, depth - 1, states);
    char* const end = merge(tile, second, depth - 1, later);
    tile.merge(states, later);
    return end;
  }

  const Tree& tree_;
  Index tiles_;
  int depth_;
  std::vector<Span> spans_;
};

}  // namespace kernkeep::inline v1::engine
