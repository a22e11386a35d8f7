#include "piece.hpp"

#include <fmt/ranges.h>

#include "reduce/call/domain.hpp"
#include "reduce/partial/description.hpp"
#include "reduce/partial/pieces.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// A star is a length in which the ranks may differ.
std::string describe_axes(const Piece& piece) {
  const Dims& shape = piece.placement ? piece.placement->shape : piece.input.shape();
  if (!piece.placement && piece.reduces_all_axes()) {
    return fmt::format("along all axes, to shape ({})", fmt::join(piece.types.front().shape, ", "));
  }
  std::vector<std::string> lengths;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool joined = piece.placement == nullptr && piece.reduced[axis] && axes.empty();
    lengths.push_back(joined ? "*" : std::to_string(shape[axis]));
    if (piece.reduced[axis]) axes.push_back(axis);
  }
  return fmt::format("{}shape ({}), along axes ({})", piece.placement ? "placed in " : "",
                     fmt::join(lengths, ", "), fmt::join(axes, ", "));
}

}  // namespace

Piece::Piece(const Reduction& its_reduction, const Input& its_input, const Placement* where)
    : reduction(its_reduction), input(its_input), placement(where) {
  if (const auto reason = engine::why_not_in_pieces(reduction.reducers(), reduction.options())) {
    throw Error(ErrorCode::invalid_argument, *reason);
  }
  types = reduction.result_types(input);
  const std::size_t rank = input.shape().size();
  for (const std::int64_t axis :
       engine::reduced_axes(reduction.reducers(), reduction.options(), rank))
    reduced.set(axis);
  if (reduced.none() && rank > 0) {
    throw Error(ErrorCode::invalid_argument,
                "no axis is reduced, so the ranks have nothing to merge");
  }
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
  types = reduction.result_types(widened.emplace(input.outline(whole)));
  // Only the engine knows which axis of a result stands for which of the input.
  const Dims ends = reduction.result_types(input.outline(through_here)).front().shape;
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

std::string describe(const Piece& piece) {
  const Options& options = piece.reduction.options();
  std::string text =
      engine::describe(piece.reduction.reducers(), options, piece.input, engine::Detail::results);
  text += ", " + describe_axes(piece);
  if (options.keepdims) text += ", keepdims";
  if (options.groups) text += fmt::format(", in {} groups", options.groups->size());
  if (options.missing != Missing::refuse)
    text += options.missing == Missing::mark ? ", mark" : ", mark_empty";
  return fmt::format("{}, toolchain {}", text, resolve::Relay::toolchain());
}

}  // namespace kernkeep::inline v1::mpi
