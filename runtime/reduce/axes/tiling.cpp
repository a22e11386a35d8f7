#include "reduce/axes/tiling.hpp"

#include <algorithm>

#include "cachekey/cpu.hpp"
#include "cachekey/remembered.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

// These two, with the choice of a loop shape, fix the order of additions: they are kernel ABI.
constexpr Index leaf_values = 65536;
constexpr Index leaf_runs = 256;

/// Rows read side by side. With 8, Zen 4 gains a tenth and Zen 3 loses as much. Any multiple of 4
/// gives the same results.
constexpr Index sweep_rows = 4;
/// Prefetched and not yet used: enough to hide the latency, and few enough to stay in cache.
constexpr Index bytes_in_flight = 9 << 10;
/// Fewer values than this are read before prefetching could help.
constexpr Index least_prefetched = 1024;

/// The states of a tile, which should stay in the first-level cache.
constexpr Index tile_bytes = 16 << 10;
/// Over several sweeps, long runs of memory count for more, and the second level will do.
constexpr Index swept_tile_bytes = 256 << 10;
/// The values of interleaved tiles, which must still be in cache when the last has its turn.
constexpr Index shared_tile_bytes = 64 << 10;
/// A thread holds a tile's states once for each level of the tree, so deep trees get narrow tiles.
constexpr Index most_state_bytes = 1 << 20;
/// The least values that make a task worth handing out.
constexpr Index axis_task_values = 32768;

Index whole_packs(Index outputs) { return divide_up(outputs, lanes) * lanes; }

}  // namespace

Tiling::Tiling(const Layout& layout, std::span<const Axis> fiber, LoopShape shape, Index pack_size)
    : layout_(&layout),
      fiber_(fiber),
      shape_(shape),
      pack_size_(pack_size),
      whole_{0, element_count(fiber)},
      levels_(levels(whole_)) {
  if (across()) {
    sweep_ = layout.closer(layout.kept.inner(), fiber.back()) ? sweep_rows : leaf_runs;
    lead_ = whole_.size * element_count(layout.kept.all()) < least_prefetched ? 0 : prefetch_lead();
    const std::span<const Axis> outer = layout.kept.outer();
    interleaved_ = outer.size() == 1 && layout.closer(outer[0], layout.kept.inner());
    dense_ = lead_ != 0 && is_dense();
  } else {
    // Prefetching a plain sum costs Zen 3 an eighth of its speed, and gains Ice Lake a quarter. The
    // host tells the kernel, so the choice is in no key.
    lead_ = remembered<cpu::dislikes_prefetching>() ? 0 : 1;
  }
  set_width(layout.kept.inner().length == 1 ? 1 : preferred_width());
}

Index Tiling::prefetch_lead() const {
  const auto bytes = [&](const Axis& axis, Index count) {
    return static_cast<Index>(std::min<std::uint64_t>(layout_->spread(axis), 64)) * count;
  };
  const Index rows = std::clamp<Index>(whole_.size, 1, sweep_);
  const Index lines_of_a_lane = divide_up(bytes(fiber_.back(), rows), 64);
  return divide_up(bytes_in_flight, bytes(layout_->kept.inner(), lanes) * lines_of_a_lane);
}

bool Tiling::is_dense() const {
  const Axis& outputs = layout_->kept.inner();
  if (fiber_.size() != 1 || layout_->views() != 1 || outputs.strides[0] <= 0) return false;
  if (!Layout::continues(outputs, fiber_[0], 1)) return false;
  if (!interleaved_) return layout_->packed(fiber_[0]);
  const Axis& turns = layout_->kept.outer()[0];
  return layout_->packed(turns) && Layout::continues(fiber_[0], turns, 1);
}

Index Tiling::dense_lead(Index turn) const {
  if (!dense_) return 0;
  const Index stride = layout_->kept.inner().strides[0];
  if (!interleaved_) return lanes * stride + bytes_in_flight / 2;
  // Each turn asks for its own share of the next tile. Its origin has counted the turn once.
  return width_ * stride + (lanes - 1) * turn * layout_->kept.outer()[0].strides[0];
}

Index Tiling::preferred_width() const {
  const Index for_a_task = divide_up(axis_task_values, std::max<Index>(whole_.size, 1));
  if (!mergeable()) return across() ? whole_packs(for_a_task) : for_a_task;
  const bool sweeps = across() && whole_.size > sweep_;
  const Index bytes = sweeps ? std::min(swept_tile_bytes, most_state_bytes / levels_) : tile_bytes;
  const Index in_cache = divide_up(bytes, pack_size_) * lanes;
  if (interleaved_) {
    const auto apart = static_cast<Index>(
        std::min<std::uint64_t>(layout_->spread(layout_->kept.inner()), shared_tile_bytes));
    return std::min(in_cache, whole_packs(shared_tile_bytes / apart));
  }
  return across() ? in_cache : std::min(in_cache, whole_packs(for_a_task));
}

void Tiling::set_width(Index width) {
  const Index length = layout_->kept.inner().length;
  width_ = width;
  // Across, fewer than 16 leftover columns join the last tile.
  const Index narrowest = across() ? lanes : 1;
  tiles_in_row_ = length <= width ? 1 : (length - narrowest) / width + 1;
  tiles_ = tiles_in_row_ * element_count(layout_->kept.outer());
}

Tiling Tiling::narrowed_to(Index count) const {
  Tiling narrow = *this;
  if (tiles_ < count && mergeable()) {
    narrow.set_width(whole_packs(divide_up(width_ * tiles_, count)));
  }
  return narrow;
}

Index Tiling::tiles_in_task() const {
  return divide_up(axis_task_values,
                   std::min(width_, layout_->kept.inner().length) * (whole_.size + 1));
}

bool Tiling::is_leaf(Span span) const {
  return !mergeable() || (span.size <= leaf_values && span.size <= leaf_runs * run_length(span));
}

std::pair<Span, Span> Tiling::halves(Span span) const {
  Index unit = 1;
  for (std::size_t i = fiber_.size() - 1; unit * fiber_[i].length < span.size; --i) {
    unit *= fiber_[i].length;
  }
  Index first = divide_up(span.size / unit, 2) * unit;
  if (unit == 1) first = whole_packs(first);
  return {{span.begin, first}, {span.begin + first, span.size - first}};
}

Index Tiling::levels(Span span) const {
  Index count = 1;
  for (; !is_leaf(span); span = halves(span).first) ++count;
  return count;
}

}  // namespace kernkeep::inline v1::engine
