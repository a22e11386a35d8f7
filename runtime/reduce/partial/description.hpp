#pragma once

#include <span>
#include <string>

#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::engine {

/// Which of a reducer's options are meant.
enum class Detail : std::uint8_t {
  states,   ///< Those that shape its states.
  results,  ///< Also those that only finishing reads.
};

/// What pieces must have in common, but for their axes, as in "var [ddof 1] of float32, masked".
KERNKEEP_API std::string describe(std::span<const Reducer> reducers, const Options& options,
                                  const Input& input, Detail detail);

}  // namespace kernkeep::inline v1::engine
