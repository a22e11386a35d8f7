#pragma once

#include <string>
#include <vector>

namespace kernkeep::inline v1::jit {

/// Writes into `object` the address of each symbol that it imports from the host or `libraries`.
/// It was linked without them and so names no version, for which the system loader would take a
/// symbol's oldest in place of its default. If one is missing, the loader is left to say so.
void bind_imports(std::string& object, const std::vector<std::string>& libraries);

}  // namespace kernkeep::inline v1::jit
