#pragma once

#include <cstdlib>

namespace kernkeep::test {

/// Chooses between the short and the full count of a slow test. `tools/check --full` asks for full.
template <class T>
T effort(const T& brief, const T& full) {
  return std::getenv("KERNKEEP_TEST_FULL") ? full : brief;  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace kernkeep::test
