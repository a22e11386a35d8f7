#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "cachekey/identity.hpp"
#include "cachekey/targets.hpp"
#include "jit/compiler.hpp"
#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

extern "C" [[gnu::visibility("default")]] int number_of_the_host() { return 41; }

namespace kernkeep::test {
namespace {

using testing::HasSubstr;

Recipe c_kernel_with(const std::string& source, std::vector<std::string> options) {
  Recipe recipe = c_kernel(source);
  recipe.options = std::move(options);
  return recipe;
}

std::string linked_object(const Recipe& recipe) {
  const Settings settings;
  return jit::Compiler(settings).compile("f", encode_identity(recipe, host_target())).bytes;
}

void link_library(const std::string& path, const std::string& arguments) {
  const std::string command = jit::find_worker({}) + " --cc -shared -o " + path + ' ' + arguments;
  // NOLINTNEXTLINE(concurrency-mt-unsafe, bugprone-command-processor)
  ASSERT_EQ(std::system(command.c_str()), 0);
}

void write_library(const std::string& path, const std::string& source) {
  const Scratch scratch;
  write_file(scratch / "a.c", source);
  link_library(path, scratch / "a.c");
}

std::string warnings_of(const Recipe& recipe) {
  testing::internal::CaptureStderr();
  Runtime({}).compile(recipe);
  return testing::internal::GetCapturedStderr();
}

constexpr const char* calls_g = "int g(void); int f(void) { return g(); }";

TEST(Libraries, AKernelCallsItsHostOnlyThroughAnImport) {
  const char* const source =
      "int number_of_the_host(void); int f(void) { return number_of_the_host() + 1; }";
  EXPECT_EQ(run(Runtime({}).compile(c_kernel_with(source, {"-fimport=number_of_the_host"}))), 42);
  EXPECT_THAT([&] { Runtime({}).compile(c_kernel_with(source, {"-fimport=another"})); },
              fails_with(ErrorCode::compile_failed, "undefined symbol 'number_of_the_host'"));
}

TEST(Libraries, WithoutADevelopmentLinkTheHighestVersionIsTakenAndStaysPrivate) {
  const Scratch folder;
  write_file(folder / "libversions.so", "INPUT(a linker script)");
  write_library(folder / "libversions.so.9", "int g(void) { return 9; }");
  write_library(folder / "libversions.so.10", "int g(void) { return 10; }");
  const auto call = [&](const std::string& option) {
    return run(
        Runtime({}).compile(c_kernel_with(calls_g, {"-L" + folder.path(), option, "-fimport=g"})));
  };
  EXPECT_EQ(call("-lversions"), 10);
  EXPECT_EQ(call("-l:libversions.so.9"), 9);
  EXPECT_EQ(call("-l:" + folder / "libversions.so.9"), 9);
  EXPECT_EQ(::dlsym(RTLD_DEFAULT, "g"), nullptr);
}

TEST(Libraries, AMissingLibraryOrSymbolIsNamedAndLeavesTheEntryGood) {
  const Scratch cache;
  const Scratch folder;
  const Runtime runtime({.cache_dir = cache.path()});
  const Recipe recipe =
      c_kernel_with(calls_g, {"-Wl,-rpath," + folder.path(), "-llater", "-fimport=g"});
  EXPECT_THAT([&] { runtime.compile(recipe); },
              fails_with(ErrorCode::load_failed, "the library 'liblater.so' was not found"));
  write_library(folder / "liblater.so.1", "int h;");
  EXPECT_THAT([&] { runtime.compile(recipe); },
              fails_with(ErrorCode::load_failed, "undefined symbol: g"));
  write_library(folder / "liblater.so.2", "int g(void) { return 5; }");
  EXPECT_EQ(run(runtime.compile(recipe)), 5);
  EXPECT_EQ(runtime.statistics().compiles, 1);
}

TEST(Libraries, AnImportIsTheSymbolsDefaultVersion) {
  const Scratch folder;
  write_file(folder / "g.c", R"(int one(void) { return 1; } int two(void) { return 2; }
      int ten = 10, twenty = 20;
      __asm__(".symver one, g@V1; .symver two, g@@V2; .symver ten, n@V1; .symver twenty, n@@V2");)");
  write_file(folder / "versions", "V1 {}; V2 {} V1;");
  link_library(folder / "libg.so", folder / "g.c -Wl,--version-script=" + folder / "versions");
  const char* const source = "int g(void); extern int n; int f(void) { return g() + n; }";
  const std::string library = "-l:" + folder / "libg.so";
  EXPECT_EQ(run(Runtime({}).compile(c_kernel_with(source, {library, "-fimport=g", "-fimport=n"}))),
            22);
  EXPECT_EQ(run(Runtime({}).compile(c_kernel_with(source, {library, "-shared"}))), 22);
}

TEST(Libraries, TheSystemsDoesNotStandInForAnArchiveThatComesFirst) {
  const Scratch folder;
  write_file(folder / "libblas.a", "!<arch>\n");
  EXPECT_THAT(
      [&] { Runtime({}).compile(c_kernel_with("int f;", {"-L" + folder.path(), "-lblas"})); },
      fails_with(ErrorCode::load_failed, "libblas.a is a static library"));
}

TEST(Libraries, TheSystemsBlasIsFoundByName) {
  const Kernel kernel = Runtime({}).compile(c_kernel_with(R"(
      double ddot_(const int*, const double*, const int*, const double*, const int*);
      int f(void) { return ddot_(&(int){3}, (double[]){1, 2, 3}, &(int){1}, (double[]){4, 5, 6}, &(int){1}); })",
                                                          {"-lblas", "-lm", "-fimport=ddot_"}));
  EXPECT_EQ(run(kernel), 32);
}

TEST(Libraries, ASharedRecipeExportsAndImportsAll) {
  const Scratch folder;
  write_library(folder / "libbelow.so", "int below(void) { return 3; }");
  const Kernel kernel =
      Runtime({}).compile({.language = Language::c,
                           .source = R"(int below(void);
      __attribute__((visibility("hidden"))) int factor = 2;
      int f(void) { return factor * below(); })",
                           .options = {"-shared", "-L" + folder.path(), "-lbelow"}});
  EXPECT_EQ(run(kernel), 6);
  EXPECT_THAT([&] { kernel.address("factor"); },
              fails_with(ErrorCode::invalid_argument, "exports no 'factor'"));
}

TEST(Warnings, AreShownWhenAskedForAndAlwaysForAnIgnoredOpenMpPragma) {
  const char* const careless = "int f(int x) { int unused; x == 1; return x; }";
  EXPECT_EQ(warnings_of(c_kernel(careless)), "");
  EXPECT_THAT(warnings_of(c_kernel_with(careless, {"-Wall"})), HasSubstr("unused variable"));
  const char* const parallel =
      "void f(int* a) {\n#pragma omp parallel for\nfor (int i = 0; i < 9; ++i) a[i] = i; }";
  EXPECT_THAT(warnings_of(c_kernel_with(parallel, {"-Werror"})),
              HasSubstr("ignored without the option -fopenmp"));
}

TEST(VectorFunctions, AreCalledOnlyWhenAskedForAndAreAccurate) {
  if (!runs_on(Target::x86_64_v3, host_target())) GTEST_SKIP() << "needs AVX2";
  const char* const source = R"(#include <math.h>
      void f(double* restrict y, const double* x, int n) {
        for (int i = 0; i < n; ++i) y[i] = exp(x[i]) * sin(x[i]) + pow(log(x[i] + 2), cos(x[i] / 2));
      })";
  const auto has_vectors = [&](std::vector<std::string> options) {
    const std::string object = linked_object(c_kernel_with(source, std::move(options)));
    return std::ranges::all_of(
        std::array{"v_exp", "v_sin", "v_cos", "v_log", "v_pow"},
        [&](const char* name) { return object.find(name) != std::string::npos; });
  };
  EXPECT_FALSE(has_vectors({"-O3"}));
  EXPECT_FALSE(has_vectors({"-ffast-math", "-fveclib=none"}));
  EXPECT_TRUE(has_vectors({"-ffast-math"}));
  EXPECT_TRUE(has_vectors({"-fveclib=libmvec"}));

  std::vector<double> x(99);
  std::vector<double> y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 0.03 * static_cast<double>(i);
  Runtime({})
      .compile(c_kernel_with(source, {"-Ofast", "-march=native"}))
      .function<void(double*, const double*, int)>("f")(y.data(), x.data(), 99);
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(y[i],
                std::exp(x[i]) * std::sin(x[i]) + std::pow(std::log(x[i] + 2), std::cos(x[i] / 2)),
                1e-13);
  }
}

}  // namespace
}  // namespace kernkeep::test
