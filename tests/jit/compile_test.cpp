#include <elf.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "cachekey/identity.hpp"
#include "cachekey/targets.hpp"
#include "jit/compiler.hpp"
#include "jit/options.hpp"
#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

Kernel build(const Recipe& recipe, const Settings& settings = {}) {
  return Runtime(settings).compile(recipe);
}

Recipe cxx_kernel(const std::string& source) { return {.source = source, .entries = {"f"}}; }

Recipe with_options(Recipe recipe, std::vector<std::string> options) {
  recipe.options = std::move(options);
  return recipe;
}

std::string object_of(const Recipe& recipe, Target target) {
  const Settings settings;
  return jit::Compiler(settings).compile(recipe.name, encode_identity(recipe, target)).bytes;
}

void expect_rejected(const Recipe& recipe, const std::string& text, const Settings& settings = {}) {
  EXPECT_THAT([&] { build(recipe, settings); }, fails_with(ErrorCode::compile_failed, text));
}

void expect_invalid(const Recipe& recipe, const std::string& text) {
  EXPECT_THAT([&] { build(recipe); }, fails_with(ErrorCode::invalid_argument, text));
}

TEST(Compile, GivesFunctionsAndDataFromSourceHeadersAndDefines) {
  const Kernel kernel =
      build({.source = R"(#include "lib/twice.hpp"
                                            static int counted = 0;
                                            static const int start = ++counted;
                                            extern "C" const int table[] = {N, SQUARE(N)};
                                            extern "C" double f(double x) { return twice(x) + counted; })",
             .headers = {{"lib/twice.hpp", "auto twice(auto x) { return x + x; }"}},
             .defines = {{"N", "3"}, {"SQUARE(x)", "((x) * (x))"}},
             .entries = {"f", "table"}});
  EXPECT_EQ(kernel.function<double(double)>("f")(1.25), 3.5);
  EXPECT_EQ(static_cast<const int*>(kernel.address("table"))[1], 9);
  EXPECT_THAT([&] { kernel.address("malloc"); },
              fails_with(ErrorCode::invalid_argument, "no entry 'malloc'; it has f, table"));
}

TEST(Compile, TakesSourceAsEditorsSaveItAndAnyName) {
  Recipe recipe =
      c_kernel("\xef\xbb\xbf#define N \\\r\n 4\r\n// \xe9\r\nint f(void) { return N; }");
  recipe.name = "../-o \"caf\xc3\xa9\"\n" + std::string(400, 'x');
  const Scratch cache;
  EXPECT_EQ(run(build(recipe, {.cache_dir = cache.path()})), 4);
  EXPECT_EQ(run(build(recipe, {.cache_dir = cache.path(), .no_compile = true})), 4);
}

TEST(Compile, CarriesMegabytesEachWay) {
  const std::string source = "const char text[] = \"" + std::string(3'000'000, 'a') + "b\";";
  const Kernel kernel = build({.language = Language::c, .source = source, .entries = {"text"}});
  EXPECT_STREQ(static_cast<const char*>(kernel.address("text")) + 2'999'999, "ab");
}

TEST(Compile, ErrorsNameTheFileTheLineAndTheCause) {
  expect_rejected(c_kernel("\nint f(void) { return x; }"), "kernel.c:2:22: error: use of undecl");
  expect_rejected(c_kernel("#include <mine.h>"), "'mine.h' file not found");
  expect_rejected(c_kernel("int g(void); int f(void) { return g(); }"), "undefined symbol 'g'");
  expect_rejected(c_kernel("static int f(void) { return 1; }"), "the entry 'f' is not defined");
  expect_rejected(cxx_kernel("int f() { return 1; }"),
                  R"(lacks extern "C"; add that, or if the source is C, give language="c")");
  expect_rejected(cxx_kernel("void f(int* restrict a) {}"), R"(if it is C, give language="c")");
  expect_rejected(cxx_kernel("int g(); extern \"C\" int f() { return g(); }"), "'g()' (_Z1gv)");
}

TEST(Compile, SeesNoFileOfTheMachineAndNoClock) {
  const Scratch scratch;
  write_file(scratch / "a.h", "");
  expect_rejected(c_kernel("#include \"" + scratch / "a.h\"\nint f;"), "file not found");
  expect_rejected(c_kernel("#include <zlib.h>\nint f;"), "file not found");
  expect_rejected(c_kernel(R"(int f; asm(".incbin \")" + scratch / R"(a.h\"");)"), "incbin file");
  for (const std::string macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
    expect_rejected(with_options(c_kernel("char f[] = " + macro + ";"), {"-Wno-date-time"}),
                    "not reproducible");
  }
}

TEST(Compile, RefusesARecipeThatCouldReachOutsideItself) {
  for (const char* option :
       {"-plugin", "-Xclang", "-include", "-Wl,-z", "-Wp,-MD", "@file", "-o", "-fplugin=a.so",
        "-std=c11 -load", "", "-l", "-l../a", "-Llib", "-fimport=a b"}) {
    expect_invalid(with_options(numbered_kernel(1), {option}), "may not have the option");
  }
  expect_invalid(with_options(numbered_kernel(1), {"-march=znver3"}), "the Target chooses");
  expect_invalid(with_options(numbered_kernel(1), {"-DN=1"}), "use the recipe's defines");
  for (const char* name : {"/usr/include/a.h", "", "a/../b.h", "./a.h", "a/", ".."}) {
    expect_invalid({.headers = {{name, ""}}, .entries = {"f"}}, "not a plain relative path");
  }
  expect_invalid({.defines = {{"A=1", ""}}, .entries = {"f"}}, "not a macro's name");
  expect_invalid({.defines = {{"A", "1\n#error"}}, .entries = {"f"}}, "not one line");
  expect_invalid({.entries = {"f\"; *"}}, "not an identifier");
  expect_invalid({}, "has no entries");
}

TEST(Compile, AcceptsEveryOptionThatItLists) {
  std::vector<Recipe> recipes;
  for (const std::string_view option : jit::plain_options()) {
    recipes.push_back(with_options(
        c_kernel("__attribute__((visibility(\"default\"))) int f(void) { return 7; }\n"),
        {std::string(option)}));
  }
  recipes.push_back(with_options(numbered_kernel(7), {"-std=c99", "-Wall", "-Werror"}));
  for (const Kernel& kernel : Runtime({}).compile(recipes)) EXPECT_EQ(run(kernel), 7);
}

TEST(Compile, FusesAMultiplyAndAnAddOnlyWhenAsked) {
  const Recipe recipe = c_kernel("double f(double a, double b) { return a * a + b; }");
  const auto residue = [](const Recipe& chosen) {
    return build(chosen).function<double(double, double)>("f")(1 + 0x1p-30, -1 - 0x1p-29);
  };
  EXPECT_EQ(residue(recipe), 0);
  if (host_target() < Target::x86_64_v3) return;
  EXPECT_EQ(residue(with_options(recipe, {"-ffp-contract=fast"})), 0x1p-60);
}

TEST(Compile, TheLastLevelWins) {
  const Recipe recipe =
      c_kernel("volatile double z; int f(void) { double x = z / z; return x != x; }");
  EXPECT_EQ(run(build(with_options(recipe, {"-Ofast", "-O2"}))), 1);
  EXPECT_EQ(run(build(with_options(recipe, {"-O2", "-Ofast"}))), 0);
}

TEST(Compile, SetsErrnoWhenAsked) {
  const Recipe recipe = c_kernel(R"(#include <errno.h>
      #include <math.h>
      volatile double x = -1;
      int f(void) { errno = 0; x = sqrt(x); return errno; })");
  EXPECT_EQ(run(build(with_options(recipe, {"-fmath-errno"}))), EDOM);
}

TEST(Compile, OvectorLeavesLoopsAsTheyAreWritten) {
  const Recipe loop = with_options(
      c_kernel("void f(int* a, long n) { for (long i = 0; i < n; ++i) a[i] *= 7; }"), {"-O2"});
  const std::string plain = object_of(with_options(loop, {"-Ovector"}), Target::x86_64_v3);
  EXPECT_LT(plain.size(), object_of(loop, Target::x86_64_v3).size());
}

TEST(Compile, EndsAtItsTimeLimit) {
  const Recipe endless = cxx_kernel(R"(
      constexpr long spin(long n) { for (long i = 0; i < 100000; ++i) n ^= i; return n; }
      template <long n, int depth> constexpr long all = all<2 * n, depth - 1> ^ all<2 * n + 1, depth - 1>;
      template <long n> constexpr long all<n, 0> = spin(n);
      extern "C" long f() { return all<1, 40>; })");
  expect_rejected(endless, "time limit of 1 s", {.max_compile_seconds = 1});
}

TEST(Compile, EndsAtItsMemoryLimitAndTheBatchGoesOn) {
  const Runtime runtime({.max_compile_memory = 128 << 20});
  const std::vector recipes{c_kernel("char f[1 << 30] = {[(1 << 30) - 1] = 1};"),
                            numbered_kernel(2)};
  EXPECT_THAT([&] { runtime.compile(recipes); },
              fails_with(ErrorCode::compile_failed, "memory limit of 128 MiB"));
  EXPECT_EQ(runtime.statistics().compiles, 1);
}

TEST(Compile, ACrashOfTheCompilerIsAnError) {
  expect_rejected(c_kernel("#pragma clang __debug crash\n"), "the compiler crashed");
  expect_rejected(c_kernel("#pragma clang __debug llvm_fatal_error\n"), "LLVM ERROR");
}

TEST(Compile, BuildsForEveryTargetOnAnyHostWithTheSameBytesInAnyOrder) {
  const Settings settings;
  jit::Compiler one_worker(settings);
  const Recipe recipe = c_kernel(R"(#include <math.h>
      void f(double* a) { for (int i = 0; i < 64; ++i) a[i] = a[i] * 3 + floor(a[i]); a[0] = exp(a[1]); })");
  std::set<std::string> objects;
  for (const Target target : all_targets) {
    const std::string object = one_worker.compile("f", encode_identity(recipe, target)).bytes;
    Elf64_Ehdr header{};
    std::memcpy(&header, object.data(), sizeof header);
    EXPECT_EQ(header.e_machine, target == Target::aarch64 ? EM_AARCH64 : EM_X86_64);
    EXPECT_TRUE(object == object_of(recipe, target)) << name_of(target);
    objects.insert(object);
  }
  EXPECT_EQ(objects.size(), all_targets.size());
}

}  // namespace
}  // namespace kernkeep::test
