#include "description.hpp"

#include <fmt/ranges.h>

#include "reduce/partial/description.hpp"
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
