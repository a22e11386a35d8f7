#include "piece.hpp"

#include <fmt/core.h>

#include "reduce/expression/formula.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "reduce/partial/placement.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

using Axes = std::bitset<Dims::capacity>;

[[noreturn]] void refuse(const std::string& why) { throw Error(ErrorCode::invalid_argument, why); }

void require_mergeable(const Reduction& reduction) {
  for (const Reducer& reducer : reduction.reducers()) {
    if (engine::windows_of(reducer)) refuse("windows cannot be reduced across ranks");
    if (reducer.mergeable()) continue;
    refuse(fmt::format("{} needs all the values in one place, so it cannot be reduced across ranks",
                       reducer.name()));
  }
  if (const std::optional<Groups>& groups = reduction.options().groups;
      groups && !groups->plan().labels()) {
    refuse("groups cannot be reduced across ranks, unless each makes them from its piece's labels");
  }
}

/// The engine has checked the axes by now.
Axes reduced_axes(const Options& options, const Dims& shape) {
  const auto count = std::ssize(shape);
  Axes reduced;
  if (options.axes) {
    for (const std::int64_t axis : *options.axes) reduced.set(axis < 0 ? axis + count : axis);
  } else {
    const std::size_t last = options.groups ? options.groups->plan().rank() : shape.size();
    for (std::size_t axis = shape.size() - last; axis < shape.size(); ++axis) reduced.set(axis);
  }
  if (reduced.none() && count > 0) {
    refuse("no axis is reduced, so the ranks have nothing to merge");
  }
  return reduced;
}

/// An input of the same types in another shape, whose elements cannot be read.
Input reshaped(const Input& input, const Dims& shape) {
  const auto blank = [&](const View& view) {
    View made(nullptr, view.stored_dtype(), shape, view.byte_order());
    for (const DType type : view.casts()) made = made.cast(type);
    return made;
  };
  const std::span<const View> views = input.views();
  Input made = blank(views.front());
  std::size_t values = 1;
  if (const engine::Formula* const formula = input.formula()) {
    std::vector<std::pair<std::string, View>> named;
    for (values = 0; values < formula->views.size(); ++values) {
      named.emplace_back(fmt::format("x{}", values), blank(views[values]));
    }
    made = Input::expression(formula->spelling, named);
  }
  if (input.has_mask()) made = made.where(blank(views[values]));
  return input.has_weights() ? made.weighted(blank(views.back())) : made;
}

}  // namespace

Piece::Piece(const Reduction& its_reduction, const Input& its_input, const Placement* where)
    : reduction(its_reduction), input(its_input), placement(where) {
  require_mergeable(reduction);
  types = reduction.result_types(input);
  reduced = reduced_axes(reduction.options(), input.shape());
  const Dims own = types.front().shape;
  for (std::size_t axis = 0; axis < own.size(); ++axis) result_offsets.push_back(0);
  if (!placement) return;

  engine::check_placement(input.shape(), *placement);
  Dims whole = input.shape();
  Dims through_here = input.shape();
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (reduced[axis]) continue;
    whole[axis] = placement->shape[axis];
    if (!is_left_out()) through_here[axis] += placement->offsets[axis];
  }
  if (whole == input.shape()) return;
  types = reduction.result_types(widened.emplace(reshaped(input, whole)));
  // Only the engine knows which axis of a result stands for which of the input.
  const Dims ends = reduction.result_types(reshaped(input, through_here)).front().shape;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    result_offsets[axis] = ends[axis] - own[axis];
  }
}

std::uint64_t Piece::reduced_length(const Dims& shape) const {
  std::uint64_t length = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) length *= static_cast<std::uint64_t>(shape[axis]);
  }
  return length;
}

}  // namespace kernkeep::inline v1::mpi
