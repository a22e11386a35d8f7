#pragma once

#include <string>

#include "reduce/ops/pass.hpp"

namespace kernkeep::inline v1::engine {

/// The `[[reduction]]` table of a manifest that gives the kernels of this pass, in every loop
/// shape. It is part of their recipes, so its spelling is a stored format.
std::string kernel_entry(const Pass& pass);

}  // namespace kernkeep::inline v1::engine
