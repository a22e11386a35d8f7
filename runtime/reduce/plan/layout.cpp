#include "reduce/plan/layout.hpp"

#include <algorithm>
#include <utility>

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

Layout::Layout(const Pass& pass, const Input& input, const Spec& spec,
               std::span<const ResultStream> results)
    : views_(input.views()),
      inputs_(views_.size() + (pass.needs_positions() ? 1 : 0)),
      streams_(inputs_ + results.size()) {
  for (std::size_t s = 0; s < views_.size(); ++s) {
    origin_[s] = reinterpret_cast<Index>(views_[s].data());
  }
  origin_[views_.size()] = spec.first_position;
  for (std::size_t r = 0; r < results.size(); ++r) {
    origin_[inputs_ + r] = reinterpret_cast<Index>(results[r].data);
  }

  const Dims& shape = input.shape();
  auto* row = static_cast<Index*>(
      strides_.reserve(static_cast<Index>((shape.size() * streams_ + 1) * sizeof(Index))));
  for (std::size_t axis = 0, result_axis = 0; axis < shape.size(); ++axis, row += streams_) {
    const bool is_reduced = contains(spec.reduced, axis);
    for (std::size_t s = 0; s < views_.size(); ++s) row[s] = views_[s].strides()[axis];

    row[views_.size()] = position_stride(shape, spec.reduced, axis);
    for (std::size_t r = 0; r < results.size(); ++r) {
      row[inputs_ + r] = !is_reduced || spec.grouped ? results[r].strides[result_axis] : 0;
    }
    if (!is_reduced || spec.results_have_reduced_axes) ++result_axis;

    if (shape[axis] != 1 || (is_reduced && spec.grouped)) {
      (is_reduced ? reduced : kept).push_back({shape[axis], row});
    }
  }
  simplify(kept, true);
  simplify(reduced, !pass.needs_order());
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
  const auto continues = [&](const Axis& outer, const Axis& inner) {
    for (std::size_t s = 0; s < streams_; ++s) {
      if (outer.strides[s] != __int128_t{inner.strides[s]} * inner.length) return false;
    }
    return true;
  };
  std::size_t last = 0;
  for (const Axis& axis : all.subspan(1)) {
    if (continues(all[last], axis)) {
      all[last] = {all[last].length * axis.length, axis.strides};
    } else {
      all[++last] = axis;
    }
  }
  axes.truncate(last + 1);
}

bool Layout::packed(const Axis& axis) const {
  for (std::size_t s = 0; s < views_.size(); ++s) {
    if (std::cmp_not_equal(axis.strides[s], size_of(views_[s].stored_dtype()))) return false;
  }
  return true;
}

std::uint64_t Layout::spread(const Axis& axis) const {
  std::uint64_t widest = 0;
  for (const Index stride : std::span(axis.strides, views_.size())) {
    const auto bytes = static_cast<std::uint64_t>(stride);
    widest = std::max(widest, stride < 0 ? -bytes : bytes);
  }
  return widest == 0 ? UINT64_MAX : widest;
}

}  // namespace kernkeep::inline v1::engine
