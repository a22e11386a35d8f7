#pragma once

#include "kernkeep/view.hpp"
#include "reduce/call/signature.hpp"

namespace kernkeep::inline v1::engine {

/// Takes what a kernel wrote for one slot to `output`, which may be the same memory: converts it to
/// the type that NumPy's `dtype` asked for, and joins any `initial` to it. Doing this on the host
/// keeps both options out of the kernels, and so out of bundles.
void postprocess(const BoundPass& bound, std::size_t slot, const View& written,
                 const Output& output);

}  // namespace kernkeep::inline v1::engine
