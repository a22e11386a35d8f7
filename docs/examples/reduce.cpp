// A mean along an axis, a median over neighbourhoods, and a kernel of one's own.

#include <cstdio>
#include <kernkeep/kernkeep.hpp>
#include <vector>

int main() try {
  using namespace kernkeep;

  const std::vector<double> data = {1, 2, 6, 10, 20, 60};
  const View field(data.data(), {2, 3});  // Two levels of three nodes.
  const Array profile = reduce(Op::mean, field, {.axes = Dims{1}});
  for (const double mean : profile.values<double>()) std::printf("mean %g\n", mean);

  const std::vector offsets = {0, 2, 5};
  const std::vector neighbours = {0, 1, 0, 1, 2};
  const Array smooth = reduce(Op::median, field, {.groups = Groups(offsets, neighbours)});
  for (const double median : smooth.values<double>()) std::printf("median %g\n", median);

  const Kernel kernel = Runtime::global().compile(
      {.source = R"(extern "C" double cube(double x) { return x * x * x; })", .entries = {"cube"}});
  std::printf("cube %g\n", kernel.function<double(double)>("cube")(3));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
