#pragma once

#include <optional>

#include "kernkeep/reduce.hpp"
#include "reduce/kernels/abi.hpp"
#include "reduce/ops/pass.hpp"
#include "reduce/ops/reducer_options.hpp"

// Which results are missing, and how that becomes a mask.
//
// No kernel knows of masks. It is given a *marker* for a fill value, and the host looks for that
// afterwards. So a call that wants a mask needs no other kernel than one that does not, and pays
// nothing unless a result is missing.
namespace kernkeep::inline v1::engine {

/// How many values a result needs, and what is written for one that has fewer. This alone decides
/// what is missing: in every domain and language, and after partial states have been merged.
/// `fill` is the one that suits the slot, if any.
kernels::FillRule missing_rule(const Slot& slot, const ReducerOptions& options,
                               const Reducer::Scalar& fill, Missing missing, bool weighted);

/// Whether a result that is not missing could have the bits of the marker.
bool may_equal_marker(const Slot& slot);

/// Puts NaN or 0 in place of each marker, and returns where they were, unless there were none.
/// `written` is in C order. `again`, if not null, is the same result with each marker's bits
/// flipped.
std::optional<Array> take_markers(const Output& written, const void* again);

}  // namespace kernkeep::inline v1::engine
