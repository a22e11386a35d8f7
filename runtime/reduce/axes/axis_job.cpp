#include "reduce/axes/axis_job.hpp"

#include <algorithm>

#include "reduce/axes/subtrees.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

/// Enough for threads of unequal speed to finish together.
constexpr Index axis_tasks_for_a_thread = 8;

/// Neighbouring results, and the kernel calls that reduce them.
class Tile {
 public:
  Tile(const AxisJob& job, Index number) : job_(job), tiling_(job.tiling) {
    const Layout& layout = tiling_.layout();
    const Axis& axis = layout.kept.inner();
    const Index in_row = tiling_.tiles_in_row();
    Index column = number;
    Index row = 0;
    if (tiling_.interleaved()) {
      column = number / layout.kept.outer()[0].length;
      row = number % layout.kept.outer()[0].length;
    } else if (number >= in_row) {
      column = number % in_row;
      row = number / in_row;
    }
    const Index first = column * tiling_.width();
    const Index outputs = column == in_row - 1 ? axis.length - first : tiling_.width();
    const Index* origin = job.origin.data();
    if (number != 0) {
      for (std::size_t s = 0; s < layout.streams(); ++s) {
        moved_origin_[s] = origin[s] + first * axis.strides[s];
      }
      advance(moved_origin_.data(), layout.streams(), layout.kept.outer(), row);
      origin = moved_origin_.data();
    }

    packs_ = divide_up(outputs, lanes);
    // One by one: for a tiny call, clearing the whole block first costs as much as all else here.
    block_.arguments = &job.arguments;
    block_.origin = origin;
    block_.outputs = outputs;
    block_.output_strides = axis.strides;
    block_.last_pack =
        tiling_.across() ? std::max<Index>(outputs - lanes, 0) : (packs_ - 1) * lanes;
    block_.strides = tiling_.fiber().back().strides;
    block_.members = nullptr;
    block_.lists = nullptr;
    block_.sweep = tiling_.sweep();
    block_.lead = tiling_.interleaved() && row != 0 ? 0 : tiling_.lead();
    block_.dense_lead = tiling_.dense_lead(row);
  }
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;

  Index states_size() const { return packs_ * job_.table.pack_size; }

  void run(Worker& worker) {
    if (tiling_.mergeable()) {
      finish(reduce_subtree(tiling_.whole(), worker), worker);
    } else {
      reduce_leaf(tiling_.whole(), nullptr, worker);
    }
  }

  /// Finishes the tile if its first leaf decides all of its results, and says whether it did.
  bool finish_early(Worker& worker) {
    Span leaf = tiling_.whole();
    while (!tiling_.is_leaf(leaf)) leaf = tiling_.halves(leaf).first;
    char* const states = reduce_subtree(leaf, worker);
    const bool decided = job_.table.is_decided(states, packs_, job_.arguments);
    if (decided) finish(states, worker);
    return decided;
  }

  /// Returns the states, which are the worker's.
  char* reduce_subtree(Span span, Worker& worker) {
    const Index levels =
        span.size == tiling_.whole().size ? tiling_.levels() : tiling_.levels(span);
    auto* const states = static_cast<char*>(worker.states.reserve(levels * states_size()));
    if (levels == 1) {
      reduce_leaf(span, states, worker);
    } else {
      reduce_span(span, states, worker);
    }
    return states;
  }

  void merge(char* states, const char* later) const {
    job_.table.merge(states, later, packs_, job_.arguments);
  }

  void finish(char* states, Worker& worker) {
    block_.states = states;
    block_.first_refused = &worker.first_refused;
    if (job_.records) {
      job_.records->write(block_, tiling_.layout().inputs());
    } else {
      job_.table.finish(block_);
    }
  }

 private:
  void reduce_span(Span span, char* states, Worker& worker) {
    if (tiling_.is_leaf(span)) {
      reduce_leaf(span, states, worker);
      return;
    }
    const auto [first, second] = tiling_.halves(span);
    reduce_span(first, states, worker);
    const auto is_decided = job_.table.is_decided;
    if (is_decided && is_decided(states, packs_, job_.arguments)) return;
    reduce_span(second, states + states_size(), worker);
    merge(states, states + states_size());
  }

  void reduce_leaf(Span span, char* states, Worker& worker) {
    const Index length = tiling_.run_length(span);
    block_.length = length;
    block_.runs = length == span.size ? std::min<Index>(span.size, 1) : span.size / length;
    block_.run_offsets = list_runs(span, worker.offsets);
    if (tiling_.shape() == LoopShape::along_listed) block_.members = job_.members + span.begin;
    block_.states = states;
    block_.workspace = worker.workspace.reserve(job_.table.workspace_size(block_));
    block_.first_refused = &worker.first_refused;
    job_.table.reduce(block_);
  }

  /// The offsets of each run of the block, in each input.
  const Index* list_runs(Span span, Scratch& memory) const {
    static constexpr Addresses no_offsets{};
    const bool at_origin = span.begin == 0 && block_.runs == 1 && job_.members == nullptr;
    if (at_origin || tiling_.shape() == LoopShape::along_listed) return no_offsets.data();

    const std::size_t inputs = tiling_.layout().inputs();
    const std::span<const Axis> fiber = tiling_.fiber();
    const Index* const strides = fiber.back().strides;
    const Member* const members = job_.members;
    const Index runs = block_.runs;
    const Index length = block_.length;
    auto* const list =
        static_cast<Index*>(memory.reserve(runs * static_cast<Index>(inputs * sizeof(Index))));
    if (fiber.size() > 1) {
      std::fill_n(list, runs * inputs, 0);
      for (Index run = 0; run < runs; ++run)
        advance(list + run * inputs, inputs, fiber, span.begin + run * length);
      return list;
    }
    for (std::size_t s = 0; s < inputs; ++s) {
      const Index stride = strides[s];
      for (Index run = 0; run < runs; ++run) {
        const Index position = span.begin + run * length;
        list[run * inputs + s] = (members ? members[position] : position) * stride;
      }
    }
    return list;
  }

  const AxisJob& job_;
  const Tiling& tiling_;
  Index packs_;
  kernels::Block block_;
  Addresses moved_origin_;
};

void run_tiles(const AxisJob& job, Team& team) {
  const Index tiles = job.tiling.tiles();
  const Index together = job.tiling.tiles_in_task();
  team.for_each(divide_up(tiles, together), [&](Index task, Worker& worker) {
    const Index end = std::min(tiles, (task + 1) * together);
    for (Index number = task * together; number < end; ++number) Tile(job, number).run(worker);
  });
}

}  // namespace

void AxisJob::run(Worker& worker) const {
  for (Index number = 0; number < tiling.tiles(); ++number) Tile(*this, number).run(worker);
}

void AxisJob::run(Team& team) const {
  if (team.size() == 1) {
    run(team.leader());
    return;
  }
  // Waking a thread takes longer than finding a true value near the start of a row.
  if (table.is_decided && element_count(tiling.layout().kept.all()) == 1) {
    if (Tile(*this, 0).finish_early(team.leader())) return;
  }
  const Index wanted = team.size() * axis_tasks_for_a_thread;
  if (tiling.tiles() < wanted && !tiling.is_leaf(tiling.whole())) {
    const Index widest = std::min(tiling.width() + lanes, tiling.layout().kept.inner().length);
    Subtrees(tiling, tiling.tiles(), wanted)
        .run(team, divide_up(widest, lanes) * table.pack_size,
             [&](Index number) { return Tile(*this, number); });
    return;
  }
  run_tiles({tiling.narrowed_to(wanted), origin, table, arguments, members, records}, team);
}

}  // namespace kernkeep::inline v1::engine
