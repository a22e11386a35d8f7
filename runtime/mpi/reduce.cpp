#include "reduce.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "message.hpp"
#include "prepare.hpp"
#include "reduce/expression/formula.hpp"
#include "reduce/ops/reducer_options.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

using Axes = std::bitset<Dims::capacity>;

[[noreturn]] void refuse(const std::string& why) { throw Error(ErrorCode::invalid_argument, why); }

void require_mergeable(const Reduction& reduction) {
  for (const Reducer& reducer : reduction.reducers()) {
    if (reducer.mergeable()) continue;
    refuse(fmt::format("{} needs all the values in one place, so it cannot be reduced across ranks",
                       reducer.name()));
  }
  if (reduction.options().groups) refuse("groups cannot be reduced across ranks");
}

/// The engine has checked the axes by now.
Axes reduced_axes(const Options& options, const Dims& shape) {
  const auto count = std::ssize(shape);
  Axes reduced;
  if (options.axes) {
    for (const std::int64_t axis : *options.axes) reduced.set(axis < 0 ? axis + count : axis);
  } else {
    for (std::int64_t axis = 0; axis < count; ++axis) reduced.set(axis);
  }
  if (reduced.none()) refuse("no axis is reduced, so there is none to join the pieces along");
  return reduced;
}

/// How many values of the piece go into each result.
std::uint64_t reduced_length(const Dims& shape, const Axes& reduced) {
  std::uint64_t length = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) length *= static_cast<std::uint64_t>(shape[axis]);
  }
  return length;
}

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
  for (const double parameter : options.parameters) text += describe("parameter", parameter);
  return text.empty() ? describe(reducer)
                      : fmt::format("{} [{}]", describe(reducer), text.substr(2));
}

/// Those that are not for one reducer.
std::string describe(const Options& options) {
  std::string text = options.keepdims ? ", keepdims" : "";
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

/// All that the ranks must have in common, as in "mean of float32, shape (*, 3), along axes (0)".
std::string describe(const Reduction& reduction, const Input& piece, const Axes& reduced) {
  std::vector<std::string> reducers;
  for (const Reducer& reducer : reduction.reducers()) {
    reducers.push_back(describe(reducer, reduction.options()));
  }
  std::vector<std::string> lengths;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < piece.shape().size(); ++axis) {
    const bool joined = reduced[axis] && axes.empty();
    lengths.push_back(joined ? "*" : std::to_string(piece.shape()[axis]));
    if (reduced[axis]) axes.push_back(axis);
  }
  return fmt::format("{} of {}, shape ({}), along axes ({}){}, toolchain {}",
                     fmt::join(reducers, ", "), describe(piece), fmt::join(lengths, ", "),
                     fmt::join(axes, ", "), describe(reduction.options()),
                     resolve::Relay::toolchain());
}

std::string_view bytes_of(const Array& array) {
  return {static_cast<const char*>(array.data()), array.size() * size_of(array.dtype())};
}

/// Leaves the states of all the pieces on rank 0.
void merge_states(Collective& call, const Reduction& reduction, const Input& piece,
                  std::optional<Array>& states) {
  const auto take = [&](int, std::string_view later) {
    if (later.size() != bytes_of(*states).size()) {
      throw Error(ErrorCode::internal, "another rank's states have another size");
    }
    const std::array both{states->view(), View(later.data(), DType::uint8, states->shape())};
    states = reduction.merge(piece, both);
  };
  call.gather(call.ranks(), take, [&] { return bytes_of(*states); });
}

std::string encode(const std::vector<Array>& arrays) {
  std::string message;
  for (const Array& array : arrays) {
    put(message, array.dtype(), array.shape().size());
    for (const std::int64_t length : array.shape()) put(message, length);
    put(message, bytes_of(array));
  }
  return message;
}

std::vector<Array> decode(std::string_view message) {
  std::vector<Array> arrays;
  for (MessageReader reader(message); reader.more();) {
    const auto type = reader.number<DType>();
    Dims shape;
    for (auto axes = reader.number<int>(); axes > 0; --axes) {
      shape.push_back(reader.number<std::int64_t>());
    }
    const Array& array = arrays.emplace_back(type, shape);
    reader.text().copy(static_cast<char*>(array.data()), bytes_of(array).size());
  }
  return arrays;
}

std::vector<Array> reduce_by_states(Collective& call, const Reduction& reduction,
                                    const Input& piece, std::uint64_t length) {
  const auto first_index = static_cast<std::int64_t>(sum_before(call.ranks(), length));
  std::optional<Array> states;
  call.attempt([&] { states = reduction.partial(piece, first_index); });
  merge_states(call, reduction, piece, states);

  // Results are smaller than states, and one rank's arithmetic gives all the same bits.
  std::string message;
  call.attempt([&] {
    if (call.rank() == 0) message = encode(reduction.finish(piece, states->view()));
  });
  call.broadcast(message);
  std::vector<Array> results;
  call.attempt([&] { results = decode(message); });
  return results;
}

}  // namespace

std::vector<Array> reduce_pieces(Collective& call, const Reduction* reduction, const Input& piece) {
  Lack lack;
  std::string subject;
  std::uint64_t length = 0;
  std::vector<ResultType> types;
  call.attempt([&] {
    require_mergeable(*reduction);
    types = reduction->result_types(piece);
    const Axes reduced = reduced_axes(reduction->options(), piece.shape());
    subject = describe(*reduction, piece, reduced);
    length = reduced_length(piece.shape(), reduced);
    lack = Lack(reduction->runtime(), reduction->recipes(piece));
  });
  if (call.agree(subject, lack.any())) supply(call, lack);

  std::vector<Array> results;
  if (!call.agree({}, length > 0)) {
    // No rank has values, so each piece is as good as the whole, errors included.
    call.attempt([&] { results = reduction->run(piece); });
  } else if (std::ranges::count(types.front().shape, 0) > 0) {
    call.attempt([&] {
      for (const ResultType& type : types) results.emplace_back(type.dtype, type.shape);
    });
  } else {
    results = reduce_by_states(call, *reduction, piece, length);
  }
  call.agree();
  return results;
}

}  // namespace kernkeep::inline v1::mpi
