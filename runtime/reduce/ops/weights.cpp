#include "reduce/ops/weights.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reduce/array/geometry.hpp"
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

WeightAlignment align_weights(const Dims& values, const Dims& weights,
                              const std::optional<Dims>& axes, std::span<const Reducer> reducers) {
  const std::size_t rank = values.size();
  if (!axes || axes->size() != weights.size() || weights == values) return {};
  resolve_axes(*axes, rank);

  Dims along;
  bool broadcasts = true;
  bool readings_differ = false;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::size_t axis = resolve_axis((*axes)[i], rank);
    if (weights[i] != values[axis]) return {};
    along.push_back(static_cast<std::int64_t>(axis));
    if (weights[i] == 1) continue;
    const std::size_t broadcast_axis = rank - weights.size() + i;
    broadcasts &= weights[i] == values[broadcast_axis];
    readings_differ |= axis != broadcast_axis;
  }
  if (!readings_differ) return {};
  // Broadcast weights would cancel in a mean or a variance, but they scale a sum, and programs
  // may rely on that.
  if (!broadcasts || std::ranges::none_of(reducers, is_sum)) return {.along = along};
  return {
      .warning = fmt::format(
          "weights of shape {} fit both the reduced axes {} and the last axes of {}; with a "
          "sum they are broadcast along the last axes, where they cancel in any mean or variance "
          "beside it. To weight the reduced axes, give them "
          "the shape {}; to keep this meaning, give them {} axes",
          to_string(weights), to_string(along), to_string(values),
          to_string(spread(weights, along, rank, 1)), rank)};
}

View aligned_view(const View& weights, const WeightAlignment& alignment, std::size_t rank) {
  if (!alignment.along) return weights;
  View view(weights.data(), weights.stored_dtype(),
            spread(weights.shape(), *alignment.along, rank, 1),
            spread(weights.strides(), *alignment.along, rank, 0), weights.byte_order());
  for (const DType type : weights.casts()) view = view.cast(type);
  return view;
}

}  // namespace kernkeep::inline v1::engine
