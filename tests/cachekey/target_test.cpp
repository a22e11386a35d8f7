#include "kernkeep/target.hpp"

#include <gtest/gtest.h>

#include "cachekey/targets.hpp"
#include "support/errors.hpp"

namespace kernkeep {
namespace {

TEST(Target, IsReadAsPeopleTypeIt) {
  for (const Target target : all_targets) EXPECT_EQ(parse_target(name_of(target)), target);
  EXPECT_EQ(parse_target(" X86_64_V3\r\n"), Target::x86_64_v3);
  EXPECT_THAT([] { parse_target("x86-64v3"); },
              test::fails_with(ErrorCode::invalid_argument, "did you mean 'x86-64-v3'?"));
  EXPECT_THAT([] { parse_target("native"); },
              test::fails_with(ErrorCode::invalid_argument, "expected one of x86-64,"));
}

TEST(Target, RunsOnlyOnItsOwnArchitectureAtItsLevelOrAbove) {
  EXPECT_TRUE(runs_on(Target::x86_64_v2, Target::x86_64_v2));
  EXPECT_TRUE(runs_on(Target::x86_64, Target::x86_64_v4));
  EXPECT_FALSE(runs_on(Target::x86_64_v4, Target::x86_64_v3));
  EXPECT_FALSE(runs_on(Target::x86_64, Target::aarch64));
  EXPECT_FALSE(runs_on(Target::aarch64, Target::x86_64_v4));
}

TEST(Target, HasOneRowWhoseBaseIsOfTheSameArchitecture) {
  for (const TargetInfo& row : target_table) {
    EXPECT_EQ(&info_of(row.target), &row);
    EXPECT_EQ(info_of(row.base.value_or(row.target)).architecture.id, row.architecture.id);
  }
}

#ifdef __x86_64__
TEST(Target, OfTheHostAgreesWithTheCompilersOwnDetection) {
  const auto has = [](Target level) { return runs_on(level, host_target()); };
  EXPECT_EQ(has(Target::x86_64_v2),
            __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"));
  EXPECT_EQ(has(Target::x86_64_v3), __builtin_cpu_supports("avx2") &&
                                        __builtin_cpu_supports("fma") &&
                                        __builtin_cpu_supports("bmi2"));
  EXPECT_EQ(has(Target::x86_64_v4),
            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"));
}
#endif

}  // namespace
}  // namespace kernkeep
