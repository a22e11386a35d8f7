#include "reduce/call/layout.hpp"

#include <algorithm>

namespace kernkeep::inline v1::engine {
namespace {

constexpr Addresses no_strides{};

/// Positions count in C order over the reduced axes.
Index position_stride(const Dims& shape, AxisSet reduced, std::size_t axis) {
  Index stride = contains(reduced, axis) ? 1 : 0;
  for (std::size_t later = axis + 1; later < shape.size(); ++later) {
    if (contains(reduced, later)) stride *= shape[later];
  }
  return stride;
}

}  // namespace

void Axes::turn_to_longest() {
  const std::span<Axis> axes = all();
  const auto longest = std::ranges::max_element(axes, {}, &Axis::length);
  if (longest->length > inner().length) std::rotate(longest, longest + 1, axes.end());
}

Index element_count(std::span<const Axis> axes) {
  Index count = 1;
  for (const Axis& axis : axes) count *= axis.length;
  return count;
}

void advance(Index* addresses, std::size_t streams, std::span<const Axis> axes, Index position) {
  for (std::size_t i = axes.size(); position != 0 && i-- > 0;) {
    const Index steps = i == 0 ? position : position % axes[i].length;
    position = i == 0 ? 0 : position / axes[i].length;
    for (std::size_t s = 0; s < streams; ++s) addresses[s] += steps * axes[i].strides[s];
  }
}

Layout::Layout(const Pass& pass, std::span<const View> views, const Domain& domain,
               std::span<const Index* const> results)
    : views_(views.size()),
      inputs_(pass.inputs()),
      streams_(inputs_ + results.size()),
      table_(views_ + views.front().shape().size() * streams_) {
  for (std::size_t s = 0; s < views_; ++s) {
    table_[s] = static_cast<Index>(size_of(views[s].stored_dtype()));
  }

  const Dims& shape = views.front().shape();
  Index* row = table_.data() + views_;
  for (std::size_t axis = 0, result_axis = 0; axis < shape.size(); ++axis, row += streams_) {
    const bool is_reduced = contains(domain.reduced, axis);
    for (std::size_t s = 0; s < views_; ++s) row[s] = views[s].strides()[axis];
    if (has_positions()) row[views_] = position_stride(shape, domain.reduced, axis);
    for (std::size_t r = 0; r < results.size(); ++r) {
      row[inputs_ + r] = !is_reduced || domain.has_result_axis() ? results[r][result_axis] : 0;
    }
    if (!is_reduced || domain.keeps_rank) ++result_axis;

    if (shape[axis] != 1 || (is_reduced && domain.has_result_axis())) {
      (is_reduced ? reduced : kept).push_back({shape[axis], row});
    }
  }
  simplify(kept, true);
  simplify(reduced, !pass.needs_order());
}

Layout::Layout(const Layout& matrix, Index fold, Index rows, Index result_size)
    : views_(matrix.views_), inputs_(matrix.inputs_), streams_(inputs_ + 1), table_(2 * streams_) {
  // The sizes of the elements are also the strides of the columns.
  const Index columns = fold * matrix.kept.inner().length;
  for (std::size_t s = 0; s < views_; ++s) {
    table_[s] = matrix.table_[s];
    table_[streams_ + s] = columns * table_[s];
  }
  if (has_positions()) table_[streams_ + views_] = fold;
  table_[inputs_] = result_size;
  kept.push_back({columns, table_.data()});
  reduced.push_back({rows, table_.data() + streams_});
}

bool Layout::continues(const Axis& outer, const Axis& inner, std::size_t streams) {
  for (std::size_t s = 0; s < streams; ++s) {
    if (outer.strides[s] != __int128_t{inner.strides[s]} * inner.length) return false;
  }
  return true;
}

void Layout::simplify(Axes& axes, bool may_reorder) const {
  const std::span<Axis> all = axes.all();
  if (all.size() == 1) return;
  if (const Index count = element_count(all); count <= 1) {
    axes.truncate(0);
    axes.push_back({count, no_strides.data()});
    return;
  }
  if (may_reorder) {
    std::ranges::sort(all, [&](const Axis& a, const Axis& b) {
      return spread(a) != spread(b) ? spread(a) > spread(b) : a.strides < b.strides;
    });
  }
  std::size_t last = 0;
  for (const Axis& axis : all.subspan(1)) {
    if (continues(all[last], axis, streams_)) {
      all[last] = {all[last].length * axis.length, axis.strides};
    } else {
      all[++last] = axis;
    }
  }
  axes.truncate(last + 1);
}

bool Layout::packed(const Axis& axis) const {
  return std::equal(axis.strides, axis.strides + views_, table_.begin());
}

std::uint64_t Layout::spread(const Axis& axis) const {
  std::uint64_t widest = 0;
  for (const Index stride : std::span(axis.strides, views_)) {
    const auto bytes = static_cast<std::uint64_t>(stride);
    widest = std::max(widest, stride < 0 ? -bytes : bytes);
  }
  return widest == 0 ? UINT64_MAX : widest;
}

}  // namespace kernkeep::inline v1::engine
