// A precompiled <cmath> must give what parsing it would. A macro before the line forces the parse.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "cachekey/identity.hpp"
#include "jit/compiler.hpp"
#include "kernkeep/runtime.hpp"

namespace kernkeep::test {
namespace {

jit::Object compiled_object(const Recipe& recipe) {
  const Settings settings;
  return jit::Compiler(settings).compile("f", encode_identity(recipe, host_target()));
}

double value_of(Recipe recipe) {
  recipe.entries = {"f"};
  return Runtime({}).compile(recipe).function<double()>("f")();
}

TEST(Preludes, ChangeNeitherTheObjectNorTheWarnings) {
  const auto after = [](const std::string& first_line) {
    return compiled_object({.source = first_line + R"(
                        #include <cstdint>
                        #include <cmath>
                        extern "C" void f(double* x, std::int64_t n) {
                          int idle;
                          for (std::int64_t i = 0; i < n; ++i) x[i] = std::hypot(x[i], N, 1.0) * x[i] + M_PI;
                          if (n < 0) throw sqrt(float(n));
                        })",
                            .defines = {{"N", "3.0"}},
                            .options = {"-O3", "-Wall"},
                            .entries = {"f"}});
  };
  const jit::Object precompiled = after("// A comment.");
  const jit::Object parsed = after("#define PARSED");
  EXPECT_TRUE(precompiled.bytes == parsed.bytes);
  EXPECT_EQ(precompiled.warnings, parsed.warnings);
  EXPECT_THAT(precompiled.warnings, testing::HasSubstr("unused variable 'idle'"));
}

TEST(Preludes, MayBeFollowedByHeadersThatUseVariableArguments) {
  EXPECT_EQ(value_of({.source = R"(#include <cmath>
                        #include <cstdio>
                        #include <string>
                        extern "C" double f() { return std::stod(std::to_string(std::sqrt(6.25))); })"}),
            2.5);
}

TEST(Preludes, GiveWayToAHeaderOfTheRecipeAndToADefineThatTheyRead) {
  EXPECT_EQ(value_of({.source = "#include <cmath>\nextern \"C\" double f() { return j0(); }",
                      .headers = {{"cmath", "inline double j0() { return 7; }"}}}),
            7);
  EXPECT_EQ(value_of({.source = "#include <cmath>\nextern \"C\" double f() { return FP_NAN; }",
                      .defines = {{"FP_NAN", "ignored"}},
                      .options = {"-Wno-macro-redefined"}}),
            FP_NAN);
}

TEST(Preludes, GiveWayToAnOptionThatTheHeaderSees) {
  EXPECT_EQ(value_of({.source = "#include <cmath>\nextern \"C\" double f() { return __cplusplus; }",
                      .options = {"-std=c++11"}}),
            201103);
}

}  // namespace
}  // namespace kernkeep::test
