// Nothing is ever unloaded, so what a program loads again and again must be shared.

#include "reduce/checks.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"

namespace kernkeep::test {
namespace {

Index kernel_mappings() {
  const std::string maps = read_file("/proc/self/maps");
  Index count = 0;
  for (std::size_t at = 0; (at = maps.find("memfd:kernkeep-", at)) != std::string::npos; ++at) {
    ++count;
  }
  return count;
}

TEST(ManyRuntimes, ShareOneCopyOfEachBuiltInKernel) {
  const std::vector<double> values{0, 0, 0};
  const Input with_libm = Input::expression("exp(x)", {{"x", values}});
  const auto reduce_on_new_runtime = [&] {
    const Runtime runtime(shared_settings());
    EXPECT_EQ(reduce(Op::sum, with_libm, {}, runtime).item<double>(), 3);
    reduction_of(common_ops, {}, runtime).prepare(values, Cover::every_layout);
    reduction_of({Op::median}, {}, runtime).prepare(values, Cover::every_layout);
  };
  reduce_on_new_runtime();
  const Index before = kernel_mappings();
  ASSERT_GT(before, 0);
  for (int round = 0; round < 10; ++round) reduce_on_new_runtime();
  EXPECT_EQ(kernel_mappings(), before);
}

TEST(ManyRuntimes, ShareAKernelOfTheUsersThatHasNoVariables) {
  const Recipe recipe = numbered_kernel(35);
  EXPECT_EQ(Runtime(shared_settings()).compile(recipe).address("f"),
            Runtime(shared_settings()).compile(recipe).address("f"));
}

TEST(ManyRuntimes, EachHaveTheirOwnCopyOfAKernelsVariables) {
  for (const std::string counter : {"static int n;", "int n = 5;"}) {
    const Recipe recipe = c_kernel(counter + "int f(void) { return ++n; }");
    const int first = run(Runtime(shared_settings()).compile(recipe));
    EXPECT_EQ(run(Runtime(shared_settings()).compile(recipe)), first) << counter;
  }
}

}  // namespace
}  // namespace kernkeep::test
