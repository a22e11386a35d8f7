#include "reduce/oracle/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kernkeep::test {
namespace {

/// Groups of more members than this take the listed loops.
constexpr Index small_group = 256;

std::vector<bool> reduced_axes(const Problem& problem) {
  const Index rank = std::ssize(problem.values.shape());
  const Options& options = problem.options;
  std::vector<bool> reduced(rank, !options.axes && !options.groups);
  for (const Index axis : options.axes.value_or(options.groups ? Dims{-1} : Dims{})) {
    reduced[axis < 0 ? axis + rank : axis] = true;
  }
  return reduced;
}

/// The C-order numbers of the elements whose index is 0 on every axis but the chosen ones.
std::vector<Index> elements_along(const Dims& shape, const std::function<bool(Index)>& chosen) {
  Dims lengths = shape;
  Dims strides = shape;
  Index stride = 1;
  for (Index axis = std::ssize(shape); axis-- > 0; stride *= shape[axis]) {
    strides[axis] = stride;
    if (!chosen(axis)) lengths[axis] = 1;
  }
  return offsets_of(lengths, strides);
}

std::string describe_options(const Options& options) {
  std::string text =
      fmt::format("axes {}, keepdims {}, ddof {}, min_count {}, {}",
                  options.axes ? to_string(*options.axes) : "unset", options.keepdims, options.ddof,
                  options.min_count, options.fill.index() == 0 ? "no fill" : "a fill");
  if (const auto* q = std::get_if<double>(&options.q)) text += fmt::format(", q {}", *q);
  if (const auto* list = std::get_if<std::vector<double>>(&options.q)) {
    for (const double q : *list) text += fmt::format(", q {}", q);
  }
  return text;
}

/// Half of each row as a run, and the other halves dealt in turn; or a layer for each row.
Problem labelled(std::string_view loop_shape, const Format& format,
                 const std::vector<Numbers>& rows, const Layout& place) {
  const Index count = std::ssize(rows);
  const Index length = std::ssize(rows.front());
  const bool stacked = loop_shape.ends_with("stack");
  const Index run = stacked ? length : length / 2;
  Numbers values;
  Numbers labels;
  for (Index row = 0; row < count; ++row) {
    values.insert(values.end(), rows[row].begin(), rows[row].begin() + run);
    labels.insert(labels.end(), run, static_cast<Number>(row));
  }
  for (Index i = run * count; i < length * count; ++i) {
    values.push_back(rows[i % count][i / count]);
    labels.push_back(static_cast<Number>(i % count));
  }
  if (stacked) labels.assign(length, 0);
  Problem problem{
      Field(format, stacked ? Dims{count, length} : Dims{count * length}, values, place)};
  problem.label(Field({DType::int32}, {std::ssize(labels)}, labels), stacked ? 1 : count);
  return problem;
}

}  // namespace

void Problem::group_by(Members lists) {
  std::vector<Index> offsets{0};
  std::vector<Index> indices;
  for (const auto& list : lists) {
    indices.insert(indices.end(), list.begin(), list.end());
    offsets.push_back(std::ssize(indices));
  }
  options.groups = Groups(offsets, indices);
  members = std::move(lists);
}

void Problem::label(const Field& labels, Index count) {
  options.groups = Groups::from_labels(labels.view(), count);
  members = Members(count);
  for (Index position = 0; const Number label : labels.values()) {
    if (label >= 0) members[static_cast<std::size_t>(label)].push_back(position);
    ++position;
  }
}

std::optional<DType> Problem::weight_type() const {
  if (weights) return weights->type();
  return entry_weights.empty() ? std::nullopt : std::optional(entry_weight_type);
}

Input Problem::input() const {
  Input input(values.view());
  if (mask) input = input.where(mask->view());
  if (weights) input = input.weighted(weights->view());
  return input;
}

Dims Problem::result_shape() const {
  const std::vector<bool> reduced = reduced_axes(*this);
  const auto first = static_cast<std::size_t>(std::ranges::find(reduced, true) - reduced.begin());
  Dims shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis]) {
      shape.push_back(values.shape()[axis]);
    } else if (options.groups && axis == first) {
      shape.push_back(std::ssize(members));
    } else if (options.keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

void Problem::for_each_result(const std::function<void(std::span<const Sample>)>& visit) const {
  const Numbers x = values.values();
  const Numbers keep = mask ? mask->values() : Numbers{};
  const Numbers w = weights ? weights->values() : Numbers{};
  const Dims& shape = values.shape();
  const std::vector<bool> reduced = reduced_axes(*this);
  const auto along = elements_along(shape, [&](Index axis) { return reduced[axis]; });

  std::vector<Sample> samples;
  const auto visit_result = [&](Index first, const std::vector<Index>& positions,
                                const Numbers& of_entries = {}) {
    samples.clear();
    for (std::size_t entry = 0; const Index position : positions) {
      const Index i = first + along[position];
      const Number weight = of_entries.empty() ? 1 : of_entries[entry++];
      if (!mask || keep[i] != 0) samples.push_back({x[i], weights ? w[i] : weight, position});
    }
    visit(samples);
  };

  if (!options.groups) {
    const std::vector<Index> every = offsets_of({std::ssize(along)}, {1});
    for (const Index first : elements_along(shape, [&](Index axis) { return !reduced[axis]; })) {
      visit_result(first, every);
    }
    return;
  }
  auto of_groups = entry_weights;
  of_groups.resize(members.size());
  const Index grouped = std::ranges::find(reduced, true) - reduced.begin();
  const auto inner =
      elements_along(shape, [&](Index axis) { return axis > grouped && !reduced[axis]; });
  for (const Index outer : elements_along(shape, [&](Index axis) { return axis < grouped; })) {
    for (std::size_t g = 0; g < members.size(); ++g) {
      for (const Index first : inner) visit_result(outer + first, members[g], of_groups[g]);
    }
  }
}

std::string Problem::describe() const {
  std::string text = "values: " + values.describe();
  if (mask) text += "\nmask: " + mask->describe();
  if (weights) text += "\nweights: " + weights->describe();
  if (options.groups) {
    Dims sizes;
    for (std::size_t g = 0; g < members.size() && g < 20; ++g)
      sizes.push_back(std::ssize(members[g]));
    text += fmt::format("\n{} groups, the first of sizes {}", members.size(), to_string(sizes));
  }
  return text + "\n" + describe_options(options);
}

std::vector<std::string_view> mergeable_loop_shapes() {
  std::vector<std::string_view> all(loop_shapes.begin(), loop_shapes.end());
  all.insert(all.end(), label_shapes.begin(), label_shapes.end());
  return all;
}

std::set<std::string_view> loop_shapes_of(std::span<const Recipe> recipes) {
  std::set<std::string_view> shapes;
  for (const Recipe& recipe : recipes) {
    std::string_view longest;
    for (const std::string_view shape : mergeable_loop_shapes()) {
      if (recipe.name.ends_with(shape) && shape.size() > longest.size()) longest = shape;
    }
    if (!longest.empty()) shapes.insert(longest);
  }
  return shapes;
}

Lengths lengths_for(std::string_view loop_shape) {
  constexpr Index any = std::numeric_limits<Index>::max();
  if (loop_shape.ends_with("listed")) return {small_group + 1, any};
  if (loop_shape.starts_with("along")) return {128, any};
  if (loop_shape == "across-rows") return {2, 31};
  if (loop_shape.starts_with("across") || loop_shape.starts_with("labels")) return {2, any};
  return {2, small_group};
}

Problem arrange(std::string_view loop_shape, const Format& format, const std::vector<Numbers>& rows,
                Layout place) {
  const Index count = std::ssize(rows);
  const Index length = std::ssize(rows.front());
  Numbers values;
  for (const Numbers& row : rows) values.insert(values.end(), row.begin(), row.end());
  const auto backwards = [&](Index first) {  // Members that are not a run of consecutive indices.
    std::vector<Index> members = offsets_of({length}, {-1});
    for (Index& member : members) member += first + length - 1;
    std::reverse(values.begin() + first, values.begin() + first + length);
    return members;
  };

  if (loop_shape.starts_with("labels")) return labelled(loop_shape, format, rows, place);
  Members members;
  if (loop_shape == "along-listed" ||
      loop_shape.starts_with("groups")) {  // One layer; a group for each row.
    for (Index row = 0; row < count; ++row) members.push_back(backwards(row * length));
    if (loop_shape.ends_with("strided")) place.steps = {2};
    Problem problem{Field(format, {count * length}, values, place)};
    problem.group_by(members);
    return problem;
  }
  if (loop_shape == "stack") {  // One group; a layer for each row.
    for (Index row = count; row-- > 0;) members = {backwards(row * length)};
  }
  if (loop_shape.starts_with("across") && !loop_shape.ends_with("rows")) place.order = {1, 0};
  if (loop_shape == "along-strided") place.steps = {1, 2};
  if (loop_shape == "across-strided") place.steps = {2, 1};
  Problem problem{Field(format, {count, length}, values, place), {.axes = Dims{1}}};
  if (!members.empty()) problem.group_by(members);
  return problem;
}

}  // namespace kernkeep::test
