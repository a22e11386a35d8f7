#include "reduce/ops/weights.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "reduce/array/geometry.hpp"
#include "reduce/call/domain.hpp"
#include "reduce/lists/group_plan.hpp"
#include "reduce/ops/operations.hpp"

namespace kernkeep::inline v1::engine {
namespace {

/// `dims` spread over `rank` axes: item `i` goes to axis `along[i]`, and the rest are `other`.
Dims spread(const Dims& dims, const Dims& along, std::size_t rank, std::int64_t other) {
  Dims result;
  for (std::size_t axis = 0; axis < rank; ++axis) result.push_back(other);
  for (std::size_t i = 0; i < dims.size(); ++i) result[along[i]] = dims[i];
  return result;
}

bool is_sum(const Reducer& reducer) {
  const OpInfo& info = info_of(reducer);
  return info.takes_weights && info.of_nothing == OfNothing::identity;
}

/// The shapes of the values and of the weights, and the reduced axes.
struct Weighting {
  /// The axis of the values to which broadcasting takes axis `i` of the weights.
  std::size_t broadcast_axis(std::size_t i) const { return values.size() - weights.size() + i; }

  bool broadcasts() const {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::int64_t length = values[broadcast_axis(i)];
      if (weights[i] != 1 && weights[i] != length && weights[i] >= 0 && length >= 0) return false;
    }
    return true;
  }

  /// Whether the weights are shaped like the reduced axes, and would lie otherwise if broadcast.
  bool fit_reduced_axes() const {
    if (axes.size() != weights.size() || weights == values) return false;
    bool differ = false;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] != values[axes[i]]) return false;
      differ |= weights[i] != 1 && std::cmp_not_equal(axes[i], broadcast_axis(i));
    }
    return differ;
  }

  /// Whether, once broadcast, they differ between results but not among the values of one.
  bool cancel() const {
    bool vary = false;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t axis = broadcast_axis(i);
      const bool is_reduced = std::ranges::count(axes, static_cast<std::int64_t>(axis)) > 0;
      if (is_reduced && (weights[i] != 1 || values[axis] == 1)) return false;
      vary |= weights[i] != 1;
    }
    return vary;
  }

  void check_broadcast(std::span<const Reducer> reducers) const {
    if (weights.size() >= values.size() || !broadcasts()) return;
    const auto average = std::ranges::find_if(reducers, divides_by_weights);
    const bool is_lost = average != reducers.end() && cancel();
    if (!fit_reduced_axes() && !is_lost) return;

    Dims lengths;
    Dims last;
    for (const std::int64_t axis : axes) lengths.push_back(values[axis]);
    for (std::size_t i = 0; i < weights.size(); ++i)
      last.push_back(static_cast<std::int64_t>(broadcast_axis(i)));
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("weights of shape {} for values of shape {} {}: give them the shape {} to "
                    "weight the reduced "
                    "axes {}, or the shape {} to lay them along the last",
                    to_string(weights), to_string(values),
                    fit_reduced_axes() ? "fit in two ways"
                                       : fmt::format("would cancel out of {}", average->name()),
                    to_string(spread(lengths, axes, values.size(), 1)), to_string(axes),
                    to_string(spread(weights, last, values.size(), 1))));
  }

  const Dims& values;
  const Dims& weights;
  const Dims& axes;
};

}  // namespace

std::unique_ptr<const Input> with_entry_weights(const Input& input, const Options& options) {
  if (!options.groups) return nullptr;
  const std::optional<DType> type = options.groups->plan().weight_type();
  if (!type) return nullptr;
  if (input.has_weights()) {
    throw Error(ErrorCode::invalid_argument,
                "the groups have a weight for each entry, so the input cannot have weights too");
  }
  static constexpr double never_read = 0;
  return std::make_unique<const Input>(input.weighted({&never_read, *type, {}}));
}

InputType input_type_of(const Input& input, const Options& options) {
  InputType type(input);
  type.weights_by_entry = options.groups && options.groups->plan().weight_type();
  return type;
}

void check_weights(const Input& input, const Options& options, std::span<const Reducer> reducers) {
  const Dims& values = input.shape();
  if (input.weights_rank() == values.size()) return;
  const Dims& strides = input.views().back().strides();
  Dims weights;
  for (std::size_t axis = values.size() - input.weights_rank(); axis < values.size(); ++axis) {
    weights.push_back(strides[axis] == 0 ? 1 : values[axis]);
  }
  Dims axes = reduced_axes(reducers, options, values.size());
  if (!axes.empty()) std::sort(&axes[0], &axes[0] + axes.size());
  Weighting{values, weights, axes}.check_broadcast(reducers);
}

std::optional<Dims> align_weights(const Dims& values, const Dims& weights, const Options& options,
                                  std::span<const Reducer> reducers) {
  Dims axes = reduced_axes(reducers, options, values.size());
  const Weighting weighting{values, weights, axes};
  if (weighting.fit_reduced_axes() &&
      (!weighting.broadcasts() || std::ranges::none_of(reducers, is_sum)))
    return axes;
  weighting.check_broadcast(reducers);
  return std::nullopt;
}

View aligned_view(const View& weights, const std::optional<Dims>& along, std::size_t rank) {
  if (!along) return weights;
  View view(weights.data(), weights.stored_dtype(), spread(weights.shape(), *along, rank, 1),
            spread(weights.strides(), *along, rank, 0), weights.byte_order());
  for (const DType type : weights.casts()) view = view.cast(type);
  return view;
}

}  // namespace kernkeep::inline v1::engine
