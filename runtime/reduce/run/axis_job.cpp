#include "reduce/run/axis_job.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;
using kernels::short_length;

// These two and the rules of `choose_shape` fix the order of additions: they are kernel ABI.
constexpr Index leaf_values = 65536;
constexpr Index leaf_runs = 256;

/// Rows read side by side: more suit memory less. Any multiple of 4 gives the same results.
constexpr Index sweep_rows = 4;
/// Prefetched and not yet used: enough to hide the latency, and few enough to stay in cache.
constexpr Index bytes_in_flight = 9 << 10;

/// The states of a tile, which should stay in the first-level cache.
constexpr Index tile_bytes = 16 << 10;
/// Over several sweeps, long runs of memory count for more, and the second level will do.
constexpr Index swept_tile_bytes = 256 << 10;
/// A thread holds a tile's states once for each level of the tree, so deep trees get narrow tiles.
constexpr Index most_state_bytes = 1 << 20;
/// The least values that make a task worth handing out.
constexpr Index task_values = 32768;
/// Enough for threads of unequal speed to finish together.
constexpr Index tasks_for_a_thread = 8;

Index whole_packs(Index outputs) { return divide_up(outputs, lanes) * lanes; }

}  // namespace

LoopShape choose_shape(Layout& layout, const Pass& pass) {
  if (layout.reduced.inner().length < lanes && !pass.needs_order())
    layout.reduced.turn_to_longest();
  const Axis& run = layout.reduced.inner();
  const Index size = element_count(layout.reduced.all());

  // A short row is cheaper to read across than to fold, or to sort beside others than to select in.
  const bool short_rows =
      run.length < Index{2} * lanes || (!pass.mergeable() && size <= short_length);
  if (short_rows && layout.kept.inner().length < lanes / 2) layout.kept.turn_to_longest();
  const Axis& outputs = layout.kept.inner();
  const bool outputs_closer = layout.spread(outputs) < layout.spread(run);
  const bool fills_lanes = outputs.length >= (short_rows ? lanes / 4 : lanes);

  if ((short_rows || outputs_closer) && fills_lanes &&
      (pass.mergeable() || size <= longest_column)) {
    if (layout.contiguous(outputs)) return LoopShape::across;
    const bool one_row = layout.reduced.all().size() == 1 && layout.packed(run);
    return one_row ? LoopShape::across_rows : LoopShape::across_strided;
  }
  return layout.contiguous(run) ? LoopShape::along : LoopShape::along_strided;
}

/// Neighbouring results, and the kernel's description of them.
class AxisJob::Tile {
 public:
  Tile(const AxisJob& job, Index number) {
    const Layout& layout = job.layout_;
    const Axis& axis = layout.kept.inner();
    const Index column = number < job.tiles_in_row_ ? number : number % job.tiles_in_row_;
    const Index first = column * job.width_;
    const Index outputs = column == job.tiles_in_row_ - 1 ? axis.length - first : job.width_;
    for (std::size_t s = 0; s < layout.streams(); ++s) {
      origin_[s] = job.origin_[s] + first * axis.strides[s];
    }
    if (number != column) {
      advance(origin_.data(), layout.streams(), layout.kept.outer(), number / job.tiles_in_row_);
    }

    const Axis& run = job.fiber_.axes.back();
    packs = divide_up(outputs, lanes);
    block = {.arguments = &job.arguments_,
             .origin = origin_.data(),
             .outputs = outputs,
             .output_strides = axis.strides,
             .last_pack = job.across() ? std::max<Index>(outputs - lanes, 0) : (packs - 1) * lanes,
             .strides = run.strides};
    if (job.across()) {
      block.sweep = job.sweep();
      block.lead = job.lead();
    }
    states_size = packs * job.table_.pack_size;
  }
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;

  kernels::Block block;
  Index packs;
  Index states_size;

 private:
  Addresses origin_;
};

AxisJob::AxisJob(const Layout& layout, const Addresses& origin, const Fiber& fiber, LoopShape shape,
                 const kernels::Table& table, const kernels::Arguments& arguments,
                 const StateRecords* records)
    : layout_(layout),
      origin_(origin),
      fiber_(fiber),
      shape_(shape),
      table_(table),
      arguments_(arguments),
      records_(records),
      whole_{0, element_count(fiber.axes)} {
  set_width(layout.kept.inner().length == 1 ? 1 : preferred_width());
}

Index AxisJob::sweep() const {
  const bool outputs_closer =
      layout_.spread(layout_.kept.inner()) < layout_.spread(fiber_.axes.back());
  return outputs_closer ? sweep_rows : leaf_runs;
}

Index AxisJob::lead() const {
  const auto bytes = [&](const Axis& axis, Index count) {
    return static_cast<Index>(std::min<std::uint64_t>(layout_.spread(axis), 64)) * count;
  };
  const Index rows = std::clamp<Index>(whole_.size, 1, sweep());
  const Index lines_of_a_lane = divide_up(bytes(fiber_.axes.back(), rows), 64);
  return divide_up(bytes_in_flight, bytes(layout_.kept.inner(), lanes) * lines_of_a_lane);
}

Index AxisJob::preferred_width() const {
  const Index for_a_task = divide_up(task_values, std::max<Index>(whole_.size, 1));
  if (!mergeable()) return across() ? whole_packs(for_a_task) : for_a_task;
  const bool sweeps = across() && whole_.size > sweep();
  const Index bytes =
      sweeps ? std::min(swept_tile_bytes, most_state_bytes / levels(whole_)) : tile_bytes;
  const Index in_cache = divide_up(bytes, table_.pack_size) * lanes;
  return across() ? in_cache : std::min(in_cache, whole_packs(for_a_task));
}

void AxisJob::set_width(Index width) {
  const Index length = layout_.kept.inner().length;
  width_ = width;
  // Across, fewer than 16 leftover columns join the last tile.
  const Index narrowest = across() ? lanes : 1;
  tiles_in_row_ = length <= width ? 1 : (length - narrowest) / width + 1;
  tiles_ = tiles_in_row_ * element_count(layout_.kept.outer());
}

Index AxisJob::run_length(Span span) const {
  return across() ? 1 : std::min(span.size, fiber_.axes.back().length);
}

bool AxisJob::is_leaf(Span span) const {
  return !mergeable() || (span.size <= leaf_values && span.size <= leaf_runs * run_length(span));
}

std::pair<AxisJob::Span, AxisJob::Span> AxisJob::halves(Span span) const {
  Index unit = 1;
  for (std::size_t i = fiber_.axes.size() - 1; unit * fiber_.axes[i].length < span.size; --i) {
    unit *= fiber_.axes[i].length;
  }
  Index first = divide_up(span.size / unit, 2) * unit;
  if (unit == 1) first = whole_packs(first);
  return {{span.begin, first}, {span.begin + first, span.size - first}};
}

Index AxisJob::levels(Span span) const {
  Index count = 1;
  for (; !is_leaf(span); span = halves(span).first) ++count;
  return count;
}

void AxisJob::run(Worker& worker) {
  for (Index number = 0; number < tiles_; ++number) run_tile(number, worker);
}

void AxisJob::run(Team& team) {
  if (team.size() == 1) {
    run(team.leader());
    return;
  }
  const Index wanted = team.size() * tasks_for_a_thread;
  if (tiles_ < wanted && !is_leaf(whole_)) {
    const auto parts = static_cast<std::uint64_t>((wanted - 1) / tiles_);
    run_subtrees(team, 64 - std::countl_zero(parts));
    return;
  }
  if (tiles_ < wanted && mergeable()) set_width(whole_packs(divide_up(width_ * tiles_, wanted)));

  const Index tile_values = std::min(width_, layout_.kept.inner().length) * (whole_.size + 1);
  const Index together = divide_up(task_values, tile_values);
  team.for_each(divide_up(tiles_, together), [&](Index task, Worker& worker) {
    const Index end = std::min(tiles_, (task + 1) * together);
    for (Index number = task * together; number < end; ++number) run_tile(number, worker);
  });
}

void AxisJob::run_tile(Index number, Worker& worker) const {
  Tile tile(*this, number);
  if (mergeable()) {
    finish(tile, reduce_subtree(tile, whole_, worker), worker);
    return;
  }
  reduce_leaf(tile, whole_, worker);
}

void AxisJob::run_subtrees(Team& team, int depth) const {
  std::vector<Span> subtrees;
  list_subtrees(whole_, depth, subtrees);
  const Index count = std::ssize(subtrees);
  const Index widest = std::min(width_ + lanes, layout_.kept.inner().length);
  const Index room = count * divide_up(widest, lanes) * table_.pack_size;
  Scratch shared;
  auto* const states = static_cast<char*>(shared.reserve(tiles_ * room));

  team.for_each(tiles_ * count, [&](Index task, Worker& worker) {
    Tile tile(*this, task / count);
    std::memcpy(states + task / count * room + task % count * tile.states_size,
                reduce_subtree(tile, subtrees[task % count], worker), tile.states_size);
  });
  for (Index number = 0; number < tiles_; ++number) {
    Tile tile(*this, number);
    merge_subtrees(tile, whole_, depth, states + number * room);
    finish(tile, states + number * room, team.leader());
  }
}

void AxisJob::list_subtrees(Span span, int depth, std::vector<Span>& subtrees) const {
  if (depth == 0 || is_leaf(span)) {
    subtrees.push_back(span);
    return;
  }
  const auto [first, second] = halves(span);
  list_subtrees(first, depth - 1, subtrees);
  list_subtrees(second, depth - 1, subtrees);
}

/// Merges the states of the subtrees of `span` into the first of them, and returns their end.
char* AxisJob::merge_subtrees(const Tile& tile, Span span, int depth, char* states) const {
  if (depth == 0 || is_leaf(span)) return states + tile.states_size;
  const auto [first, second] = halves(span);
  char* const later = merge_subtrees(tile, first, depth - 1, states);
  char* const end = merge_subtrees(tile, second, depth - 1, later);
  table_.merge(states, later, tile.packs, arguments_);
  return end;
}

/// Returns the states, which are the worker's.
char* AxisJob::reduce_subtree(Tile& tile, Span span, Worker& worker) const {
  auto* const states = static_cast<char*>(worker.states.reserve(levels(span) * tile.states_size));
  reduce_span(tile, span, states, worker);
  return states;
}

void AxisJob::reduce_span(Tile& tile, Span span, char* states, Worker& worker) const {
  if (is_leaf(span)) {
    tile.block.states = states;
    reduce_leaf(tile, span, worker);
    return;
  }
  const auto [first, second] = halves(span);
  reduce_span(tile, first, states, worker);
  reduce_span(tile, second, states + tile.states_size, worker);
  table_.merge(states, states + tile.states_size, tile.packs, arguments_);
}

void AxisJob::reduce_leaf(Tile& tile, Span span, Worker& worker) const {
  kernels::Block& block = tile.block;
  block.length = run_length(span);
  block.runs = block.length == span.size ? std::min<Index>(span.size, 1) : span.size / block.length;
  auto* const offsets = static_cast<Index*>(
      worker.offsets.reserve(block.runs * static_cast<Index>(layout_.inputs() * sizeof(Index))));
  if (shape_ == LoopShape::along_listed) {
    block.members = fiber_.members + span.begin;
    std::fill_n(offsets, layout_.inputs(), 0);
  } else {
    list_runs(span, block.runs, offsets);
  }
  block.run_offsets = offsets;
  block.workspace = worker.workspace.reserve(table_.workspace_size(block));
  block.first_refused = &worker.first_refused;
  table_.reduce(block);
}

void AxisJob::list_runs(Span span, Index runs, Index* offsets) const {
  const std::size_t inputs = layout_.inputs();
  const Index length = run_length(span);
  const Index* const strides = fiber_.axes.back().strides;
  for (Index run = 0; run < runs; ++run, offsets += inputs) {
    const Index position = span.begin + run * length;
    if (fiber_.axes.size() == 1) {
      const Index index = fiber_.members ? fiber_.members[position] : position;
      for (std::size_t s = 0; s < inputs; ++s) offsets[s] = index * strides[s];
    } else {
      std::fill_n(offsets, inputs, 0);
      advance(offsets, inputs, fiber_.axes, position);
    }
  }
}

void AxisJob::finish(Tile& tile, char* states, Worker& worker) const {
  tile.block.states = states;
  tile.block.first_refused = &worker.first_refused;
  if (records_) {
    records_->write(tile.block, layout_.inputs());
    return;
  }
  table_.finish(tile.block);
}

}  // namespace kernkeep::inline v1::engine
