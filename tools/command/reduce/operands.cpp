#include "command/reduce/operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "cachekey/spelling.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/notation.hpp"
#include "reduce/array/geometry.hpp"
#include "reduce/array/types.hpp"
#include "reduce/call/domain.hpp"
#include "reduce/ops/weights.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<std::pair<std::string, std::string>> named_files(const ReduceArguments& arguments) {
  if (!arguments.expression && arguments.files.size() > 1) {
    throw UsageError(fmt::format("{} is a second file, which needs --expr; a list takes commas",
                                 quote(arguments.files[1])));
  }
  std::vector<std::pair<std::string, std::string>> named;
  for (const std::string& file : arguments.files) {
    const std::size_t equals = file.find_first_of("=/.");
    if (arguments.expression && equals != std::string::npos && file[equals] == '=') {
      named.emplace_back(file.substr(0, equals), file.substr(equals + 1));
    } else if (arguments.files.size() == 1) {
      named.emplace_back("x", file);
    } else {
      throw UsageError(fmt::format("{} needs a name for --expr, as in x=FILE", quote(file)));
    }
  }
  return named;
}

void check_groups(const ReduceArguments& arguments) {
  const bool by_starts = arguments.starts || arguments.counts;
  if (int{by_starts} + int{arguments.offsets.has_value()} + int{arguments.labels.has_value()} > 1 ||
      (by_starts && !(arguments.starts && arguments.counts && arguments.indices)) ||
      (arguments.indices && !by_starts && !arguments.offsets)) {
    throw UsageError(
        "groups come from --offsets with or without --indices, from --starts with --counts and "
        "--indices, or from --labels");
  }
  if (arguments.entry_weights && (!arguments.indices || arguments.weights)) {
    throw UsageError("--entry-weights needs --indices, and takes the place of --weights");
  }
}

}  // namespace

Operands::Operands(const ReduceArguments& arguments)
    : arguments_(arguments), values_(named_files(arguments)) {
  check_groups(arguments);
  for (const std::string& text : arguments.slices) subscripts_.emplace_back(text, "--slice");
  for (const std::string& name : parse_list(arguments.casts, "--as").items) {
    casts_.push_back(as_usage([&] { return engine::parse_unambiguous_dtype(name); }));
  }

  auto from_stdin = std::ranges::count(values_ | std::views::values, "-");
  for (const auto* path :
       {&arguments.where, &arguments.weights, &arguments.offsets, &arguments.indices,
        &arguments.starts, &arguments.counts, &arguments.labels, &arguments.entry_weights}) {
    if (*path == "-") ++from_stdin;
  }
  if (from_stdin > 1) throw UsageError("only one file can be '-', standard input");
}

View Operands::load(const std::string& path) {
  return concerning(InputFile::name(path), [&] {
    if (!arrays_.contains(path)) {
      InputFile file(path);
      arrays_.emplace(path, read_npy(file));
    }
    const auto& [header, data] = arrays_.at(path);
    return View(data.get(), header.dtype, header.shape, header.strides(), header.byte_order);
  });
}

/// Every file is broadcast before it is sliced, so that one --slice picks the same part of each.
View Operands::selection(const std::string& path, const View& whole, const Dims& shape) const {
  return concerning(InputFile::name(path), [&] {
    View view = whole.broadcast_to(shape);
    for (const Subscript& subscript : subscripts_) view = subscript.apply(view);
    return view;
  });
}

Dims Operands::axes_before_slicing(const Options& options, std::span<const Reducer> reducers,
                                   std::size_t rank) const {
  Dims left;
  for (std::size_t axis = 0; axis < rank; ++axis) left.push_back(static_cast<std::int64_t>(axis));
  for (const Subscript& subscript : subscripts_) left = subscript.kept(left);
  Dims before;
  for (const std::int64_t axis : engine::reduced_axes(reducers, options, left.size()))
    before.push_back(left[axis]);
  return before;
}

View Operands::load_weights(const Dims& shape, const Options& options,
                            std::span<const Reducer> reducers) {
  const View weights = load(*arguments_.weights);
  try {
    const Options unsliced{.axes = axes_before_slicing(options, reducers, shape.size())};
    const auto along = engine::align_weights(shape, weights.shape(), unsliced, reducers);
    return engine::aligned_view(weights, along, shape.size());
  } catch (const Error& error) {
    throw blame(error);
  }
}

Input Operands::input(const Options& options, std::span<const Reducer> reducers) {
  Dims shape;
  for (const std::string& path : values_ | std::views::values) {
    const Dims own = load(path).shape();
    shape =
        concerning(InputFile::name(path), [&] { return engine::broadcast_together(shape, own); });
  }

  std::vector<std::pair<std::string, View>> views;
  for (const auto& [name, path] : values_) {
    // Slices and casts commute, so only the order within each kind matters.
    View view = selection(path, load(path), shape);
    for (const DType type : casts_) view = view.cast(type);
    views.emplace_back(name, view);
  }
  Input input(views.front().second);
  if (const auto& formula = arguments_.expression) {
    input = concerning("--expr", [&] { return Input::expression(*formula, views); });
  }
  if (const auto& path = arguments_.where) {
    const View mask = selection(*path, load(*path), shape);
    input = concerning(InputFile::name(*path), [&] { return input.where(mask); });
  }
  if (const auto& path = arguments_.weights) {
    const View weights = selection(*path, load_weights(shape, options, reducers), shape);
    input = concerning(InputFile::name(*path), [&] { return input.weighted(weights); });
  }
  return input;
}

std::optional<Groups> Operands::groups() {
  const auto given = [&](const ReduceArguments::Text& path) {
    return path ? std::optional(load(*path)) : std::nullopt;
  };
  const auto offsets = given(arguments_.offsets);
  const auto indices = given(arguments_.indices);
  const auto starts = given(arguments_.starts);
  const auto counts = given(arguments_.counts);
  const auto labels = given(arguments_.labels);
  std::optional<Groups> groups;
  try {
    if (labels) groups = Groups::from_labels(*labels);
    if (starts) groups = Groups::from_starts(*indices, *starts, *counts);
    if (offsets) groups = indices ? Groups(*offsets, *indices) : Groups(*offsets);
  } catch (const Error& error) {
    throw blame(error);
  }
  const auto& path = arguments_.entry_weights;
  if (!path || !groups) return groups;
  const View weights = load(*path);
  return concerning(InputFile::name(*path), [&] { return groups->weighted(weights); });
}

Error Operands::blame(const Error& error) const {
  const ErrorCode code = error.code();
  if (code != ErrorCode::invalid_argument && code != ErrorCode::invalid_axis &&
      code != ErrorCode::unsupported_type) {
    return error;
  }
  const std::pair<std::string_view, const ReduceArguments::Text&> group_files[] = {
      {"offsets", arguments_.offsets}, {"indices", arguments_.indices},
      {"starts", arguments_.starts},   {"counts", arguments_.counts},
      {"labels", arguments_.labels},
  };
  for (const auto& [argument, path] : group_files) {
    if (path && error.summary().starts_with(argument)) return about(InputFile::name(*path), error);
  }
  std::string names;
  for (const auto& [name, path] : values_) {
    names += (names.empty() ? "" : ", ") + InputFile::name(path);
  }
  return about(names, error);
}

std::int64_t Operands::bytes_read() const noexcept {
  std::int64_t bytes = 0;
  for (const auto& [path, array] : arrays_) bytes += array.header.data_size();
  return bytes;
}

}  // namespace kernkeep::inline v1::command
