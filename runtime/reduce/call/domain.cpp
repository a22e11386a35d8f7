#include "reduce/call/domain.hpp"

#include <algorithm>
#include <bit>

#include "reduce/lists/group_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// Labels could be read against the wrong axes unseen, so those must come in order.
AxisSet grouped_axes(const Options& options, const Dims& input) {
  const GroupPlan& groups = options.groups->plan();
  // Labels of too many axes are told by their shape, and not by an axis that no one named.
  if (groups.rank() > std::max<std::size_t>(input.size(), 1)) groups.check_fit(input);
  Dims axes = options.axes.value_or(Dims{});
  for (std::size_t i = axes.size(); i < groups.rank(); ++i) {
    axes.push_back(static_cast<Index>(i) - static_cast<Index>(groups.rank()));
  }
  const AxisSet set = resolve_axes(axes, input.size());
  const auto resolved = [&](Index axis) { return resolve_axis(axis, input.size()); };
  if (!std::ranges::is_sorted(axes, {}, resolved)) {
    throw Error(ErrorCode::invalid_argument,
                "the axes " + to_string(axes) + " of labels must ascend: transpose the labels");
  }
  Dims lengths;
  for (const Index axis : axes) lengths.push_back(input[resolved(axis)]);
  groups.check_fit(lengths);
  return set;
}

AxisSet reduced_axes(const Options& options, bool windowed, const Dims& input) {
  if (options.groups) return grouped_axes(options, input);
  if (options.axes) return resolve_axes(*options.axes, input.size());
  return windowed ? resolve_axes({-1}, input.size()) : ~AxisSet{0};
}

}  // namespace

Domain::Domain(const Options& options, bool has_windows, const Dims& input)
    : reduced(reduced_axes(options, has_windows, input)),
      grouped(options.groups.has_value()),
      windowed(has_windows),
      keeps_rank((has_result_axis() && std::has_single_bit(reduced)) || options.keepdims) {
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!contains(reduced, axis) || windowed) {
      shape.push_back(input[axis]);
    } else if (grouped && std::cmp_equal(axis, std::countr_zero(reduced))) {
      shape.push_back(options.groups->size());
    } else if (keeps_rank) {
      shape.push_back(1);
    }
  }
}

}  // namespace kernkeep::inline v1::engine
