// Prints the fingerprints of this processor's kernels, to be compared with another's.
// Arguments: the cache directory and the worker.

#include <cstdio>

#include "reduce/fingerprints.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const kernkeep::Runtime runtime({.cache_dir = argv[1], .threads = 1, .worker = argv[2]});
  std::fputs(kernkeep::test::fingerprints(runtime).c_str(), stdout);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
