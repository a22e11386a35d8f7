#include "reduce/oracle/draw.hpp"

#include <algorithm>
#include <stdexcept>

#include "reduce/oracle/oracle.hpp"

namespace kernkeep::test {
namespace {

Format draw_format(Random& random, DType type) {
  std::vector<DType> chain;
  for (int casts = random.pick({0, 0, 0, 0, 1, 1, 2}); casts > 0; --casts) {
    chain.push_back(random.pick(all_types));
  }
  chain.push_back(type);
  return {chain.front(),
          random.chance(0.25) ? swapped_order : std::endian::native,
          {chain.begin() + 1, chain.end()}};
}

/// A list of indices in any integer type that holds them.
Field index_field(Random& random, const std::vector<Index>& list) {
  const auto holds = [&](DType type) {
    const auto [least, most] = std::pair(lowest(type), highest(type));
    return (is_signed(type) || is_unsigned(type)) &&
           std::ranges::all_of(list, [&](Index i) { return least <= i && i <= most; });
  };
  Format format{DType::boolean, random.pick({std::endian::little, std::endian::big})};
  while (!holds(format.stored)) format.stored = random.pick(all_types);
  return {format, {std::ssize(list)}, Numbers(list.begin(), list.end()), draw_layout(random, 1)};
}

/// Groups in one of the four forms, with the oracle's copy and the length of their axis.
struct Grouping {
  std::optional<Groups> groups{};
  Members members{};
  Index length = 0;
};

Grouping draw_segments(Random& random, const std::vector<Index>& sizes) {
  Grouping grouping;
  std::vector<Index> offsets{random.pick({0, 0, 3})};
  for (const Index size : sizes) {
    auto& members = grouping.members.emplace_back();
    for (Index i = 0; i < size; ++i) members.push_back(offsets.back() + i);
    offsets.push_back(offsets.back() + size);
  }
  grouping.length = offsets.back() + random.pick({0, 0, 2});
  grouping.groups = Groups(index_field(random, offsets).view());
  return grouping;
}

Grouping draw_labels(Random& random, const std::vector<Index>& sizes) {
  std::vector<Index> labels(random.pick({0, 5}), -1);
  for (Index g = 0; g < std::ssize(sizes); ++g) labels.insert(labels.end(), sizes[g], g);
  random.shuffle(labels);
  Grouping grouping{.members = Members(sizes.size()), .length = std::ssize(labels)};
  for (Index i = 0; i < grouping.length; ++i) {
    if (labels[i] >= 0) grouping.members[labels[i]].push_back(i);
  }
  grouping.groups = Groups::from_labels(index_field(random, labels).view(), std::ssize(sizes));
  return grouping;
}

/// Lists that overlap, repeat indices and are not sorted: as on a mesh, or from anywhere.
Grouping draw_lists(Random& random, const std::vector<Index>& sizes, Index total) {
  Grouping grouping{.length = random.edge(1, total)};
  const auto reach = random.pick<Index>({4, 40, grouping.length});
  const bool by_starts = random.chance(0.5);
  std::vector<Index> indices;
  std::vector<Index> starts;
  for (Index g = 0; g < std::ssize(sizes); ++g) {
    if (by_starts && random.chance(0.3)) indices.push_back(0);  // In no group.
    starts.push_back(std::ssize(indices));
    const Index home = g * grouping.length / std::ssize(sizes);
    for (Index i = 0; i < sizes[g]; ++i) {
      indices.push_back((home + random.between(0, reach)) % grouping.length);
    }
    grouping.members.emplace_back(indices.end() - sizes[g], indices.end());
  }
  const Field index_list = index_field(random, indices);
  if (!by_starts) starts.push_back(std::ssize(indices));
  const Field start_list = index_field(random, starts);
  grouping.groups = by_starts ? Groups::from_starts(index_list.view(), start_list.view(),
                                                    index_field(random, sizes).view())
                              : Groups(start_list.view(), index_list.view());
  return grouping;
}

Grouping draw_grouping(Random& random, Lengths lengths, Index total) {
  const Index most = random.edge(lengths.least, std::min(lengths.most, total));
  const bool alike = random.chance(0.3);
  std::vector<Index> sizes(random.edge(1, 3 * total / (2 * most + 4)));
  for (Index& size : sizes) size = alike ? most : random.edge(lengths.least, most);
  const Index form = random.between(0, 3);
  if (form == 0) return draw_segments(random, sizes);
  return form == 1 ? draw_labels(random, sizes) : draw_lists(random, sizes, total);
}

/// A shape with its reduced axes, and a layout that is likely to reach a given loop shape.
struct Geometry {
  Dims shape{};
  Dims axes{};
  Layout layout{};
  Grouping grouping{};
};

struct Axis {
  Index length;
  bool reduced;
};

/// `axes` run from the slowest in memory to the fastest.
Geometry lay_out(Random& random, const std::vector<Axis>& axes, bool dense) {
  Geometry geometry{.layout = draw_layout(random, axes.size())};
  Layout& layout = geometry.layout;
  geometry.shape = layout.order;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Index axis = layout.order[k];
    geometry.shape[axis] = axes[k].length;
    if (axes[k].reduced)
      geometry.axes.push_back(random.chance(0.3) ? axis - std::ssize(axes) : axis);
    if (random.chance(0.05)) layout.steps[axis] = 0;
  }
  if (dense && !axes.empty()) {
    layout.steps[layout.order[axes.size() - 1]] = 1;
    layout.padding = 0;
  }
  return geometry;
}

Geometry draw_axes(Random& random, std::string_view loop_shape, Index size) {
  const bool along = loop_shape.starts_with("along");
  const bool one_row = loop_shape == "across-rows";
  const bool short_rows = one_row || (loop_shape == "across-strided" && random.chance(0.5));
  const Index row = short_rows ? random.edge(2, 31) : 1;
  size = std::max<Index>(size / row, 16);

  std::vector<Axis> axes;
  for (int extra = random.pick({0, 0, 1, 2, 3}); extra > 0; --extra) {
    axes.push_back({random.between(1, 4), !one_row && random.chance(0.5)});
    size /= axes.back().length;
  }
  const Index inner = random.edge(1, size);
  if (random.chance(0.9)) axes.push_back({random.edge(1, size / inner), !along && !one_row});
  random.shuffle(axes);
  axes.push_back({inner, along});
  if (short_rows) axes.push_back({row, true});
  return lay_out(random, axes, short_rows || !loop_shape.ends_with("strided"));
}

Geometry draw_grouped(Random& random, std::string_view loop_shape, Index size) {
  Lengths lengths{random.pick({0, 1}), 256};
  if (loop_shape.empty() || loop_shape.starts_with("labels")) lengths.most = size;
  if (loop_shape.starts_with("a")) lengths = {257, size};
  const bool layered = loop_shape.ends_with("stack");
  const Index layers =
      layered || random.chance(0.3) ? random.edge(2, size / 128) : random.between(1, 3);
  Grouping grouping = draw_grouping(random, lengths, std::max<Index>(size / layers, 1));
  std::vector<Axis> axes{{grouping.length, true}};
  if (layers > 1) axes.push_back({layers, false});
  if (random.chance(0.2)) axes.push_back({2, false});
  random.shuffle(axes);
  Geometry geometry = lay_out(random, axes, random.chance(0.6));
  geometry.grouping = std::move(grouping);
  return geometry;
}

Geometry draw_geometry(Random& random, std::string_view loop_shape, Index size) {
  if (loop_shape.empty()) {
    if (random.chance(0.4)) return draw_grouped(random, loop_shape, size);
    if (random.chance(0.5)) return draw_axes(random, random.pick(loop_shapes), size);
    std::vector<Axis> axes(random.between(0, 5));
    for (Axis& axis : axes)
      axis = {random.pick({0, 1, 1, 2, 2, 3, 3, 4, 5, 9}), random.chance(0.5)};
    return lay_out(random, axes, false);
  }
  const bool needs_groups = loop_shape.ends_with("listed") || !loop_shape.starts_with("a");
  return needs_groups || random.chance(0.15) ? draw_grouped(random, loop_shape, size)
                                             : draw_axes(random, loop_shape, size);
}

/// A mask or weights: laid out like the values, or in a way of their own, and often broadcast.
Field draw_companion(Random& random, const Format& format, const Geometry& geometry) {
  const std::size_t rank = geometry.shape.size();
  Layout layout = random.chance(0.7) ? geometry.layout : draw_layout(random, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (random.chance(0.2)) layout.steps[axis] = 0;
  }
  return {format, geometry.shape, layout};
}

void draw_q(Random& random, Op op, Options& options) {
  if (plain_form(op) != Op::quantile && plain_form(op) != Op::percentile) return;
  std::vector<double> list(random.between(1, 4));
  for (double& q : list) {
    q = random.chance(0.5) ? random.uniform(0, 100) : random.pick({0, 10, 25, 50, 75, 90, 100});
    if (plain_form(op) == Op::quantile) q /= 100;
  }
  options.q = list;
  if (random.chance(0.4)) options.q = list.front();
}

void draw_options(Random& random, const Signature& signature, Index length, Options& options) {
  options.keepdims = random.chance(0.3);
  options.execution.threads = random.pick({0, 1, 2, 3});
  bool counted = false;  // Whether a result has no NaN to stand for a missing one.
  for (const Op op : signature.ops) {
    draw_q(random, op, options);
    if (plain_form(op) == Op::var || plain_form(op) == Op::std) {
      options.ddof = random.pick({0.0, 0.0, 1.0, 1.0, 2.5});
    }
    counted = counted || !is_float(result_type(op, signature.values.type()));
  }
  if (random.chance(0.25)) options.min_count = random.pick<Index>({1, 2, length / 2, length});
  if (length > 0 && !random.chance(counted ? 0.6 : 0.3)) return;
  const Index fill = random.between(0, 1);
  options.fill = fill;
  if (random.chance(0.5)) options.fill = counted ? static_cast<double>(fill) : -7.25;
}

void draw_contents(Random& random, const Signature& signature, Index length, Problem& problem) {
  const Index size = product(problem.values.shape());
  problem.values.assign(random.values(signature.values.stored, size, length));
  Numbers numbers(size);
  if (problem.mask) {
    const double kept = random.pick({0.5, 0.9, 1.0, 1.0 / static_cast<double>(length + 1)});
    for (Number& keep : numbers) keep = random.chance(kept) ? 1 : 0;
    problem.mask->assign(numbers);
  }
  if (problem.weights) {
    // Sixteenths add up exactly, so whether their sum exceeds ddof is not a matter of rounding.
    const bool exact = problem.options.ddof != 0;
    const double zeros = random.pick({0.0, 0.0, 0.1, 0.9});
    for (Number& weight : numbers) {
      weight = exact ? random.between(1, 64) / Number{16} : random.uniform(0.01, 4);
      if (random.chance(zeros)) weight = 0;
    }
    problem.weights->assign(numbers);
  }
}

/// The number of values in a typical result.
Index typical_length(const Geometry& geometry) {
  const Members& members = geometry.grouping.members;
  if (!members.empty()) return std::max<Index>(std::ssize(members.front()), 1);
  const Index rank = std::ssize(geometry.shape);
  Index length = 1;
  for (const Index axis : geometry.axes) length *= geometry.shape[(axis + rank) % rank];
  return length;
}

}  // namespace

Layout draw_layout(Random& random, std::size_t rank) {
  Layout layout{.margin = random.pick({0, 0, 0, 1, 3}),
                .padding = random.pick({0, 0, 0, 0, 1, 3}),
                .at_end = random.chance(0.6),
                .gap = random.pick<std::size_t>({0, 0, 0, 0, 1, 8})};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    layout.order.push_back(static_cast<Index>(axis));
    layout.steps.push_back(random.pick({1, 1, 1, 1, 1, -1, 2, -3}));
  }
  if (random.chance(0.6)) random.shuffle(layout.order);
  return layout;
}

Signature draw_signature(Random& random, DType type, bool order_statistic) {
  Signature signature{.ops = all_ops(), .values = draw_format(random, type)};
  signature.masked = random.chance(0.3);
  if (!order_statistic && random.chance(0.25)) {
    signature.weights =
        draw_format(random, random.chance(0.5) ? DType::float64 : random.pick(all_types));
  }
  std::erase_if(signature.ops, [&](Op op) {
    return is_order_statistic(op) != order_statistic || (signature.weights && !takes_weights(op)) ||
           (op == Op::ptp && type == DType::boolean);
  });
  random.shuffle(signature.ops);
  signature.ops.resize(order_statistic ? 1 : random.pick({1, 3, 5, 7}));
  return signature;
}

Problem draw_problem(Random& random, const Signature& signature, std::string_view loop_shape,
                     Index size) {
  for (int attempt = 0; attempt < 1000; ++attempt) {
    Geometry geometry = draw_geometry(random, loop_shape, size);
    const Index length = typical_length(geometry);
    Problem problem{Field(signature.values, geometry.shape, geometry.layout),
                    {.axes = geometry.axes, .groups = geometry.grouping.groups},
                    std::move(geometry.grouping.members)};
    if (geometry.axes.size() == geometry.shape.size() && random.chance(0.5)) {
      problem.options.axes.reset();
    }
    if (signature.masked) problem.mask = draw_companion(random, {DType::boolean}, geometry);
    if (signature.weights) problem.weights = draw_companion(random, *signature.weights, geometry);
    draw_options(random, signature, length, problem.options);
    const Reduction reduction(signature.reducers(), problem.options, Runtime(Settings{}));
    if (loop_shape.empty() ||
        loop_shapes_of(reduction.recipes(problem.input())) == std::set{loop_shape}) {
      draw_contents(random, signature, length, problem);
      return problem;
    }
  }
  throw std::logic_error("no problem reaches the loop shape " + std::string(loop_shape));
}

}  // namespace kernkeep::test
