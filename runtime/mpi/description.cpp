#include "description.hpp"

#include <fmt/ranges.h>

#include "reduce/expression/formula.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

std::string describe(const Reducer& reducer) {
  const CustomReducer* const custom = reducer.custom();
  if (!custom) return std::string(reducer.name());
  return fmt::format("{} (source {:x}, giving {}{})", custom->name,
                     std::hash<std::string>()(custom->source), name_of(custom->result),
                     custom->skip_nan ? ", skipping NaN" : "");
}

std::string describe(std::string_view option, const Reducer::Scalar& value) {
  const auto text = [&]<class Number>(const Number& number) -> std::string {
    if constexpr (std::is_arithmetic_v<Number>) return fmt::format(", {} {}", option, number);
    return "";
  };
  return std::visit(text, value);
}

/// With the options that hold for it, be they its own or the list's: "var [ddof 1]".
std::string describe(const Reducer& reducer, const Options& list_options) {
  const engine::ReducerOptions options(reducer, list_options);
  std::string text;
  if (options.ddof != 0) text += describe("ddof", options.ddof);
  if (options.min_count != 0) text += describe("min_count", options.min_count);
  text += describe("fill", options.fill) + describe("initial", options.initial);
  if (options.dtype) text += fmt::format(", dtype {}", name_of(*options.dtype));
  if (options.method != QuantileMethod::linear) {
    text += fmt::format(", method {}", name_of(options.method));
  }
  for (const double parameter : options.parameters) text += describe("parameter", parameter);
  return text.empty() ? describe(reducer)
                      : fmt::format("{} [{}]", describe(reducer), text.substr(2));
}

/// Those that are not for one reducer.
std::string describe(const Options& options) {
  std::string text = options.keepdims ? ", keepdims" : "";
  if (options.groups) text += fmt::format(", in {} groups", options.groups->size());
  if (options.origin != 0) text += describe("origin", options.origin);
  return text;
}

/// The stored type is left out: a cast is how ranks that store different types come to agree.
std::string describe(const View& view) {
  std::string text(name_of(view.dtype()));
  for (std::size_t i = 0; i + 1 < view.casts().size(); ++i) {
    text += fmt::format(" through {}", name_of(view.casts()[i]));
  }
  return text;
}

/// As in "x0 * x1 over (float32, int8), masked".
std::string describe(const Input& piece) {
  const std::span<const View> views = piece.views();
  std::string text = describe(views.front());
  if (const engine::Formula* formula = piece.formula(); formula && formula->spelling != "x0") {
    std::vector<std::string> operands;
    for (const View& view : views.first(formula->views.size())) operands.push_back(describe(view));
    text = fmt::format("{} over ({})", formula->spelling, fmt::join(operands, ", "));
  }
  if (piece.has_mask()) text += ", masked";
  if (piece.has_weights()) text += ", weighted by " + describe(views.back());
  return text;
}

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
  std::vector<std::string> reducers;
  for (const Reducer& reducer : piece.reduction.reducers()) {
    reducers.push_back(describe(reducer, options));
  }
  return fmt::format("{} of {}, {}{}, toolchain {}", fmt::join(reducers, ", "),
                     describe(piece.input), describe_axes(piece), describe(options),
                     resolve::Relay::toolchain());
}

}  // namespace kernkeep::inline v1::mpi
