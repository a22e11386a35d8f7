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

/// Throws Error if the input's weights have fewer axes than it has, and broadcasting them is likely
/// to be a mistake: they also fit the reduced axes, or they would cancel out of a mean or variance.
void check_weights(const Input& input, const Options& options, std::span<const Reducer> reducers);

/// How Python and the command line weights up with values; C++, C and Fortran only broadcast them.
/// Weights shaped like the reduced axes, in the order given, lie along those, as in
/// `numpy.average`, and this returns the axes. For any others it returns nothing, or throws as
/// `check_weights` does. Weights that also broadcast line up, unless there is a sum, for which
/// NumPy has no such rule. A negative length stands for an unknown one.
std::optional<Dims> align_weights(const Dims& values, const Dims& weights, const Options& options,
                                  std::span<const Reducer> reducers);

/// `weights` as `Input::weighted` should get them, for values of `rank` axes.
View aligned_view(const View& weights, const std::optional<Dims>& along, std::size_t rank);

}  // namespace kernkeep::inline v1::engine
