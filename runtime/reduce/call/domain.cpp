#include "reduce/call/domain.hpp"

#include <algorithm>
#include <bit>

#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1::engine {
namespace {

AxisSet checked_axes(std::span<const Reducer> reducers, const Options& options, const Dims& input) {
  if (!options.groups)
    return resolve_axes(reduced_axes(reducers, options, input.size()), input.size());
  const GroupPlan& groups = options.groups->plan();
  // Labels of too many axes are told by their shape, and not by an axis that no one named.
  if (groups.rank() > std::max<std::size_t>(input.size(), 1)) groups.check_fit(input);
  const Dims axes = reduced_axes(reducers, options, input.size());
  // Labels could be read against the wrong axes unseen, so those must come in order.
  if (!std::ranges::is_sorted(axes)) {
    throw Error(ErrorCode::invalid_argument,
                "the axes " + to_string(axes) + " of labels must ascend: transpose the labels");
  }
  Dims lengths;
  for (const Index axis : axes) lengths.push_back(input[axis]);
  groups.check_fit(lengths);
  return resolve_axes(axes, input.size());
}

}  // namespace

Dims reduced_axes(std::span<const Reducer> reducers, const Options& options, std::size_t rank) {
  Dims axes = options.axes.value_or(Dims{});
  if (!options.axes) {
    std::size_t last = has_windows(reducers) ? 1 : rank;
    if (options.groups) last = options.groups->plan().rank();
    for (Index axis = -static_cast<Index>(last); axis < 0; ++axis) axes.push_back(axis);
  }
  resolve_axes(axes, rank);
  Dims resolved;
  for (const Index axis : axes) resolved.push_back(static_cast<Index>(resolve_axis(axis, rank)));
  return resolved;
}

Domain::Domain(std::span<const Reducer> reducers, const Options& options, const Dims& input)
    : reduced(checked_axes(reducers, options, input)),
      grouped(options.groups.has_value()),
      windowed(has_windows(reducers)),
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
