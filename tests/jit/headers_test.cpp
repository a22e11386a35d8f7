#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <filesystem>
#include <regex>

#include "cachekey/identity.hpp"
#include "jit/compiler.hpp"
#include "kernkeep/runtime.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"

namespace kernkeep::test {
namespace {

const char* const headers = KERNKEEP_SOURCE_DIR "/jit/headers/";

Kernel build(const Recipe& recipe) { return Runtime({}).compile(recipe); }

void expect_compiles(const Recipe& recipe, Target target) {
  const Settings settings;
  EXPECT_NO_THROW(jit::Compiler(settings).compile("f", encode_identity(recipe, target)));
}

TEST(Headers, EachStandsAloneAndDrawsNoWarning) {
  std::vector<Recipe> recipes;
  for (const auto& file : std::filesystem::directory_iterator(headers)) {
    const std::string name = file.path().filename();
    if (name.starts_with('.')) continue;
    Recipe recipe = c_kernel(fmt::format("#include <{0}>\n#include <{0}>\nint f = 1;", name));
    recipe.options = {"-Wall", "-Wsystem-headers", "-Werror"};
    if (name.ends_with(".h")) recipes.push_back(recipe);
    recipe.language = Language::cxx;
    recipes.push_back(recipe);
  }
  EXPECT_GT(Runtime({}).compile(recipes).size(), 20);
}

TEST(Headers, EveryFunctionThatTheyDeclareLinksAndLoads) {
  std::string source = R"(#include <complex.h>
                          #include <math.h>
                          #include <stdio.h>
                          #include <stdlib.h>
                          #include <string.h>
                          #define ALL(T, S, name) name, name##f, name##l,
                          void* f[] = { __KK_MATH_UNARY(ALL, , ) __KK_MATH_BINARY(ALL, , )
                                        __KK_COMPLEX_TO_REAL(ALL, , ) __KK_COMPLEX_UNARY(ALL, , ))";
  const std::regex declaration(R"(\n *\w[^(\n#]*[ *](\w+)(##S)?\()");
  int declared = 0;
  for (const std::string name :
       {"__kernkeep_math.h", "complex.h", "stdio.h", "stdlib.h", "string.h"}) {
    const std::string text = read_file(headers + name);
    for (std::sregex_iterator i(text.begin(), text.end(), declaration), end; i != end; ++i) {
      if (i->str(1).starts_with("__")) continue;
      source += (*i)[2].matched ? "ALL(, , " + i->str(1) + ")" : i->str(1) + ",";
      ++declared;
    }
  }
  EXPECT_GT(declared, 50);
  EXPECT_NE(*static_cast<void**>(build(c_kernel(source + "};")).address("f")), nullptr);
  expect_compiles(c_kernel(source + "};"), Target::aarch64);
}

TEST(Headers, LibmAndComplexArithmeticGiveTheHostsResults) {
  const Kernel kernel = build(c_kernel(R"(
      #include <stdalign.h>
      #include <stdbool.h>
      #include <stdint.h>
      #include <tgmath.h>
      void f(double x, double* out) {
        const double complex z = (x + 2 * I) * (3 - x * I) / CMPLX(x, 1);
        out[0] = exp(x), out[1] = pow(x, M_PI), out[2] = creal(z), out[3] = cimag(sqrt(z));
      })"));
  const double x = 0.7;
  std::array<double, 4> out{};
  kernel.function<void(double, double*)>("f")(x, out.data());
  const auto z = std::complex(x, 2.0) * std::complex(3.0, -x) / std::complex(x, 1.0);
  EXPECT_DOUBLE_EQ(out[0], std::exp(x));
  EXPECT_DOUBLE_EQ(out[1], std::pow(x, M_PI));
  EXPECT_NEAR(out[2], z.real(), 1e-14);
  EXPECT_NEAR(out[3], std::sqrt(z).imag(), 1e-14);
}

TEST(Headers, TheCompilersHelperRoutinesLinkAtEveryLevel) {
  const Recipe recipe = c_kernel(R"(
      volatile __int128 wide = (__int128)7 << 100;
      volatile _Float16 half = 1.5;
      volatile long double extended = 2;
      volatile int three = 3;
      _Thread_local int calls;
      int f(void) {
        half = (_Float16)(double)(wide / (wide / 7) % 4) * half;
        return (int)(half * 2 + __builtin_powil(extended, three) + (double)wide / 0x1p100) + ++calls;
      })");
  const Target lowest = host_target() == Target::aarch64 ? Target::aarch64 : Target::x86_64;
  EXPECT_EQ(run(Runtime({.target = lowest}).compile(recipe)), 9 + 8 + 7 + 1);
  EXPECT_EQ(run(build(recipe)), 9 + 8 + 7 + 1);
  expect_compiles(recipe, Target::aarch64);
}

TEST(Headers, TheCxxOnesHaveTheStandardTypesAndValues) {
  EXPECT_EQ(run(build({.source = R"(
      #include <algorithm>
      #include <cassert>
      #include <climits>
      #include <cmath>
      #include <cstdint>
      #include <cstring>
      #include <limits>
      using namespace std;
      static_assert(is_same_v<decltype(std::sqrt(1.0f)), float>);
      static_assert(is_same_v<decltype(std::sqrt(1)), double>);
      static_assert(is_same_v<decltype(std::pow(1.0f, 2)), double>);
      static_assert(is_same_v<decltype(abs(-1.5)), double>);
      static_assert(is_same_v<common_type_t<char, float, long>, float>);
      static_assert(numeric_limits<int8_t>::min() == -128 && numeric_limits<bool>::max());
      static_assert(numeric_limits<std::uint64_t>::max() == ULONG_MAX);
      static_assert(numeric_limits<long>::lowest() == LONG_MIN && numeric_limits<long>::digits10 == 18);
      static_assert(numeric_limits<const double>::epsilon() == 0x1p-52);
      static_assert(isnan(numeric_limits<float>::quiet_NaN()) && !std::isinf(1));
      static_assert(std::clamp(5, 1, 3) == 3 && make_index_sequence<4>::size() == 4);
      extern "C" int f() {
        assert(std::strlen("ab") == 2);
        return std::lround(std::max(hypot(2, 3.0f, 6), fmin(1, 2.0f)) + std::abs(-0.5) * 2);
      })",
                       .entries = {"f"}})),
            8);
}

TEST(Headers, IntrinsicsWorkForBothArchitectures) {
  const Recipe recipe = c_kernel(R"(
      volatile float x = 16;
      #ifdef __x86_64__
      #include <immintrin.h>
      int f(void) { return _mm_cvtss_si32(_mm_sqrt_ps(_mm_set1_ps(x))); }
      #else
      #include <arm_neon.h>
      int f(void) { return vgetq_lane_f32(vsqrtq_f32(vdupq_n_f32(x)), 0); }
      #endif)");
  EXPECT_EQ(run(build(recipe)), 4);
  expect_compiles(recipe, host_target() == Target::aarch64 ? Target::x86_64 : Target::aarch64);
}

}  // namespace
}  // namespace kernkeep::test
