// Compiles a polynomial whose degree is known only at run time. Later runs load it from the cache.
#include <iostream>
#include <kernkeep/kernkeep.hpp>
#include <string>
#include <vector>

int main() try {
  const std::vector<double> coefficients{2, -3, 1};
  const kernkeep::Kernel kernel = kernkeep::Runtime::global().compile({
      .name = "horner",
      .source = R"(
        extern "C" double horner(const double* c, double x) {
          double sum = 0;
          for (int i = 0; i < N; ++i) sum = sum * x + c[i];
          return sum;
        })",
      .defines = {{"N", std::to_string(coefficients.size())}},
      .entries = {"horner"},
  });
  const auto horner = kernel.function<double(const double*, double)>("horner");
  std::cout << horner(coefficients.data(), 5) << '\n';  // 36
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
