#pragma once

// Random reductions. A signature costs a compile, so a test draws one and tries many problems on
// it.

#include <optional>
#include <string_view>
#include <vector>

#include "reduce/oracle/problem.hpp"
#include "reduce/oracle/random.hpp"

namespace kernkeep::test {

/// Tests that need no particular operations use these on float64, and so share their kernels.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a test may end if this cannot be made.
inline const std::vector<Op> common_ops{Op::sum, Op::mean, Op::var,   Op::std,
                                        Op::min, Op::max,  Op::argmax};

/// All that is compiled into a kernel, but for the loop shape.
struct Signature {
  std::vector<Op> ops;
  Format values{};
  bool masked = false;
  std::optional<Format> weights{};

  std::vector<Reducer> reducers() const { return {ops.begin(), ops.end()}; }
};

/// A few mergeable operations, or one order statistic, on values of `type` after any casts.
Signature draw_signature(Random& random, DType type, bool order_statistic);

/// A problem of about `size` elements at most that the engine runs in `loop_shape` alone. With an
/// empty name it takes any loop shapes, or none.
Problem draw_problem(Random& random, const Signature& signature, std::string_view loop_shape,
                     Index size);

/// Any order of axes, steps, margins, padding and alignment, with no broadcast.
Layout draw_layout(Random& random, std::size_t rank);

}  // namespace kernkeep::test
