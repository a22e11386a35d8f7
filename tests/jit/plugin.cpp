// A library with a private copy of kernkeep, as a Python wheel has.
#include "kernkeep/runtime.hpp"
#include "support/kernels.hpp"

/// Gives `number` by way of a kernel, or -1.
extern "C" [[gnu::visibility("default")]] int echo(int number) try {
  using namespace kernkeep;
  return test::run(Runtime({}).compile(test::numbered_kernel(number)));
} catch (const std::exception&) {
  return -1;
}
