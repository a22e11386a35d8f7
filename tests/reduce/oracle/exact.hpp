#pragma once

#include "reduce/oracle/problem.hpp"

namespace kernkeep::test {

/// What `Op::exact_sum` or `Op::exact_mean` gives for one or more samples, before it is rounded to
/// its type. An inexact result has an odd last bit, so that rounding it gives the right answer.
Number exact_result(Op op, std::span<const Sample> samples, bool weighted);

}  // namespace kernkeep::test
