#pragma once

#include <optional>
#include <span>
#include <string>

#include "kernkeep/reduce.hpp"
#include "reduce/ops/input_type.hpp"

namespace kernkeep::inline v1::engine {

/// If the groups have a weight for each entry, `input` with a stream that stands for those, and
/// otherwise null. Throws Error if it has weights already.
std::unique_ptr<const Input> with_entry_weights(const Input& input, const Options& options);
/// That of an input to which this has been done.
InputType input_type_of(const Input& input, const Options& options);

/// How Python and the command line weights up with values. C++, C and Fortran only broadcast them.
struct WeightAlignment {
  /// For each axis of the weights, the axis of the values that it lies along. Not set where the
  /// weights broadcast as they are.
  std::optional<Dims> along{};
  /// If not empty, the weights could be read in two ways, and the user should be told this.
  std::string warning{};
};

/// Weights shaped like the reduced `axes`, in the order given, line up with them as in
/// `numpy.average`. Any others broadcast. Weights that could be read both ways line up too, unless
/// one of `reducers` is a sum: then they broadcast for all of them, with a warning. A negative
/// length stands for an unknown one. Throws Error for a bad axis.
WeightAlignment align_weights(const Dims& values, const Dims& weights,
                              const std::optional<Dims>& axes, std::span<const Reducer> reducers);

/// `weights` as `Input::weighted` should get them, for values of `rank` axes.
View aligned_view(const View& weights, const WeightAlignment& alignment, std::size_t rank);

}  // namespace kernkeep::inline v1::engine
