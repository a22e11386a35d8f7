#pragma once

#include <vector>

#include "reduce/call/layout.hpp"

// Labels may lie along several axes, but index lists lie along one. For those, the labelled axes of
// each view are joined in C order: as they are if their strides allow it, and otherwise in a copy.
namespace kernkeep::inline v1::engine {

/// A result's `strides` over the axes of its domain, spread over the `rank` axes of the input. All
/// labelled axes but the first get 0.
Dims over_input_axes(const Index* strides, const Domain& domain, std::size_t rank);

bool joins_without_copy(const Input& input, const Domain& domain);

/// The layout with the labelled axes as one. `results` are as for Layout.
Layout joined_layout(const Pass& pass, const Input& input, const Domain& domain,
                     std::span<const Index* const> results);

/// Makes the copies that such a layout describes, and points `origin` to them.
std::vector<Buffer<char>> copy_for_joining(const Input& input, const Domain& domain,
                                           Addresses& origin);

}  // namespace kernkeep::inline v1::engine
