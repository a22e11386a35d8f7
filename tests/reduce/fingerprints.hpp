#pragma once

#include <string>
#include <vector>

#include "kernkeep/reduce.hpp"
#include "reduce/oracle/problem.hpp"

namespace kernkeep::test {

/// The bits of some results, hashed. All NaNs count as one.
std::uint64_t fingerprint(const std::vector<Array>& results);

/// One line for each of a fixed set of reductions, in all loop shapes, whose last bits depend on
/// the order of every operation. The inputs are the same on any processor, and so must the lines
/// be.
std::string fingerprints(const Runtime& runtime);

}  // namespace kernkeep::test
