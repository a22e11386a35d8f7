#include "reduce/plan/domain.hpp"

#include "reduce/groups/group_plan.hpp"

namespace kernkeep::inline v1::engine {
namespace {

AxisSet reduced_axes(const Options& options, bool windowed, std::size_t rank) {
  if (options.axes) return resolve_axes(*options.axes, rank);
  return options.groups || windowed ? resolve_axes({-1}, rank) : ~AxisSet{0};
}

}  // namespace

Domain::Domain(const Options& options, bool has_windows, const Dims& input)
    : reduced(reduced_axes(options, has_windows, input.size())),
      grouped(options.groups.has_value()),
      windowed(has_windows),
      keeps_rank(has_result_axis() || options.keepdims) {
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!contains(reduced, axis) || windowed) {
      shape.push_back(input[axis]);
    } else if (grouped) {
      options.groups->plan().check_fit(input[axis]);
      shape.push_back(options.groups->size());
    } else if (keeps_rank) {
      shape.push_back(1);
    }
  }
}

}  // namespace kernkeep::inline v1::engine
