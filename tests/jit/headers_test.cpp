#include <dlfcn.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "cachekey/identity.hpp"
#include "cachekey/spelling.hpp"
#include "jit/compiler.hpp"
#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

Kernel build_uncached(const Recipe& recipe) { return Runtime({}).compile(recipe); }

void expect_compiles(const Recipe& recipe, Target target) {
  const Settings settings;
  EXPECT_NO_THROW(jit::Compiler(settings).compile("f", encode_identity(recipe, target)));
}

Target other_architecture() {
  return host_target() == Target::aarch64 ? Target::x86_64 : Target::aarch64;
}

std::string includes(std::string_view names, std::string_view suffix = "") {
  std::string lines;
  for (const std::string& name : pieces_of(names, ' ')) {
    lines += fmt::format("#include <{}{}>\n", name, suffix);
  }
  return lines;
}

TEST(Headers, IntegerTypesHaveTheHostsSizes) {
  const Kernel kernel = build_uncached(c_kernel(R"(#include <stdint.h>
      long f(const int_fast32_t* x) { return x[0] + x[1] + x[2] + x[3]; })"));
  const std::array<std::int_fast32_t, 4> values{1, 2, 3, 4};
  EXPECT_EQ(kernel.function<long(const std::int_fast32_t*)>("f")(values.data()), 10);
}

TEST(Headers, ThoseOfCAndPosixCompileForBothArchitectures) {
  Recipe recipe = c_kernel(
      includes("assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp "
               "signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn "
               "string tgmath threads time uchar wchar wctype alloca dirent dlfcn fcntl malloc "
               "netdb omp poll pthread sched semaphore strings unistd sys/ioctl sys/mman sys/param "
               "sys/resource sys/socket sys/stat sys/syscall sys/time sys/types sys/wait",
               ".h") +
      "int f(void) { return getpid(); }");
  recipe.options = {"-Wall", "-Werror"};
  EXPECT_EQ(run(build_uncached(recipe)), ::getpid());
  recipe.defines = {{"_GNU_SOURCE", "1"}, {"_FORTIFY_SOURCE", "2"}, {"T", "double"}};
  expect_compiles(recipe, other_architecture());
}

TEST(Headers, AllOfTheCxxLibraryCompiles) {
  expect_compiles({.source = "#include <bits/stdc++.h>\nextern \"C\" { int f; }",
                   .defines = {{"T", "double"}},
                   .options = {"-std=c++17"},
                   .entries = {"f"}},
                  host_target());
}

TEST(Headers, ContainersExceptionsTypeInformationAndLocalStaticsWork) {
  const Recipe recipe{.source = includes("mutex stdexcept string vector") + R"(
      struct Base { virtual ~Base() = default; };
      struct Derived : Base { std::vector<int> values{1, 2, 3}; };
      extern "C" int f(int i) {
        static Base* const base = new Derived;
        static std::once_flag once;  // Reads a thread-local variable of the library.
        auto& values = dynamic_cast<Derived&>(*base).values;
        std::call_once(once, [&] { values.push_back(4); });
        if (i < 0) throw std::domain_error("negative: " + std::to_string(i));
        try { return values.at(i); } catch (const std::out_of_range&) { return -1; }
      })",
                      .entries = {"f"}};
  const auto f = build_uncached(recipe).function<int(int)>("f");
  EXPECT_EQ(f(3), 4);
  EXPECT_EQ(f(4), -1);
  EXPECT_THAT([&] { f(-2); }, testing::ThrowsMessage<std::domain_error>("negative: -2"));
  if (std::getenv("KERNKEEP_TEST_FULL")) expect_compiles(recipe, other_architecture());  // NOLINT
}

TEST(Headers, DestructorsRunWhenAThreadOrTheProcessEnds) {
  const Scratch scratch;
  const Recipe recipe{.source = includes("fstream thread") + R"(
      static std::ofstream file(PATH);
      static int total;
      thread_local struct Adder { int n = 0; ~Adder() { total += n; } } adder;
      extern "C" int f() { std::thread([] { adder.n = 5; }).join(); file << total; return 0; })",
                      .defines = {{"PATH", '"' + scratch / "written\""}},
                      .entries = {"f"}};
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  EXPECT_EXIT(std::exit(run(build_uncached(recipe))), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_file(scratch / "written"), "5");
}

TEST(Headers, ThreadsTheLoaderAndTheTestOfTheProcessorLink) {
  EXPECT_EQ(run(build_uncached(c_kernel(includes("dlfcn pthread", ".h") + R"(
      static void* open_libm(void* name) { return dlopen(name, RTLD_NOW); }
      int f(void) {
        pthread_t thread;
        void* handle = 0;
        pthread_create(&thread, 0, open_libm, "libm.so.6");
        pthread_join(thread, &handle);
      #ifdef __x86_64__
        if (!__builtin_cpu_supports("sse2")) return 0;
      #endif
        return handle != 0;
      })"))),
            1);
}

TEST(Headers, ExceptionsAndTypeInformationCanBeSwitchedOff) {
  Recipe recipe{.source = R"(extern "C" int f() {
                               return __has_feature(cxx_exceptions) + 2 * __has_feature(cxx_rtti); })",
                .options = {"-fno-exceptions"},
                .entries = {"f"}};
  EXPECT_EQ(run(build_uncached(recipe)), 2);
  recipe.options = {"-fno-rtti"};
  EXPECT_EQ(run(build_uncached(recipe)), 1);
}

TEST(Headers, SymbolsBindToTheVersionsThatTheHostsCompilerWouldChoose) {
  const Kernel kernel =
      build_uncached(c_kernel(includes("math pthread stdio stdlib string", ".h") + R"(
      static void nothing(void) {}
      __attribute__((constructor)) static void start(void) { atexit(nothing); }
      void* f[] = {expf, &stderr, memcpy};)"));
  const auto* const addresses = static_cast<void* const*>(kernel.address("f"));
  void* const libm = ::dlopen("libm.so.6", RTLD_NOW);
  EXPECT_EQ(addresses[0], ::dlsym(libm, "expf"));
  EXPECT_EQ(addresses[1], &stderr);
  char copy = 0;
  reinterpret_cast<decltype(&std::memcpy)>(addresses[2])(&copy, "a", 1);  // Chosen by an IFUNC.
  EXPECT_EQ(copy, 'a');
}

TEST(Headers, CmathOrCstdlibAloneGivesGlobalOverloads) {
  EXPECT_EQ(run(build_uncached({.source = R"(#include <cmath>
      static_assert(sizeof(sqrt(1.0f)) == sizeof(float));
      extern "C" int f() { return abs(-0.5) * 4 + isnan(NAN); })",
                                .entries = {"f"}})),
            3);
  EXPECT_EQ(run(build_uncached(
                {.source = "#include <cstdlib>\nextern \"C\" int f() { return abs(-0.5) * 4; }",
                 .entries = {"f"}})),
            2);
}

TEST(Headers, EigenSolvesASystem) {
  if (!std::filesystem::exists("/usr/include/eigen3")) GTEST_SKIP() << "needs libeigen3-dev";
  Recipe recipe{.source = R"(#include <Eigen/LU>
      extern "C" int f() {
        const Eigen::Matrix2d a{{2, 1}, {1, 3}};
        return std::lround((a.inverse() * Eigen::Vector2d(4, 7)).dot(Eigen::Vector2d(10, 1)));
      })",
                .entries = {"f"}};
  Runtime({}).add_includes(recipe, {"/usr/include/eigen3"});
  EXPECT_EQ(run(build_uncached(recipe)), 12);
}

TEST(Headers, LibmAndComplexArithmeticGiveTheHostsResults) {
  const Kernel kernel = build_uncached(c_kernel(R"(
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
  EXPECT_EQ(run(build_uncached(recipe)), 9 + 8 + 7 + 1);
  expect_compiles(recipe, Target::aarch64);
}

TEST(Headers, TheCxxOnesHaveTheStandardTypesAndValues) {
  EXPECT_EQ(run(build_uncached({.source = R"(
      #include <algorithm>
      #include <cassert>
      #include <climits>
      #include <cmath>
      #include <cstdint>
      #include <cstring>
      #include <limits>
      #include <type_traits>
      #include <utility>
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
  EXPECT_EQ(run(build_uncached(recipe)), 4);
  expect_compiles(recipe, other_architecture());
}

}  // namespace
}  // namespace kernkeep::test
