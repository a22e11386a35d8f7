#include "os/cpus.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "support/host.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

using Files = std::map<std::string, std::string>;

std::optional<int> quota_with(const std::string& groups, const std::string& mounts, Files files) {
  const Scratch root;
  files["proc/self/cgroup"] = groups;
  files["proc/self/mountinfo"] = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return os::cpu_quota(root.path());
}

constexpr const char* unified = "30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(CpuQuota, IsRoundedUpToWholeCpus) {
  EXPECT_EQ(quota_with("0::/\n", unified, {{"cg/cpu.max", "200000 100000\n"}}), 2);
  EXPECT_EQ(quota_with("0::/\n", unified, {{"cg/cpu.max", "250000 100000\n"}}), 3);
  EXPECT_EQ(quota_with("0::/\n", unified, {{"cg/cpu.max", "1000 100000\n"}}), 1);
}

TEST(CpuQuota, IsTheTightestOfTheGroupAndThoseAboveIt) {
  EXPECT_EQ(quota_with("0::/job/step:0/task\n", unified,
                       {{"cg/job/cpu.max", "800000 100000\n"},
                        {"cg/job/step:0/cpu.max", "300000 100000\n"},
                        {"cg/job/step:0/task/cpu.max", "max 100000\n"},
                        {"cg/other/cpu.max", "100000 100000\n"}}),
            3);
}

TEST(CpuQuota, IsFoundInAContainerThatMountsItsOwnPartOfTheOlderTree) {
  EXPECT_EQ(quota_with("5:cpuset:/\n4:cpu,cpuacct:/pods/a/b\n0::/\n",
                       "31 22 0:27 / /sets rw - cgroup cgroup rw,cpuset\n"
                       "32 22 0:28 /pods/a /c\\040g rw - cgroup cgroup rw,cpu,cpuacct\n",
                       {{"sets/cpu.cfs_quota_us", "1\n"},
                        {"sets/cpu.cfs_period_us", "1\n"},
                        {"c g/cpu.cfs_quota_us", "-1\n"},
                        {"c g/cpu.cfs_period_us", "100000\n"},
                        {"c g/b/cpu.cfs_quota_us", "200000\n"},
                        {"c g/b/cpu.cfs_period_us", "50000\n"}}),
            4);
}

TEST(CpuQuota, IsAbsentWhereNoneIsSetOrTheFilesMakeNoSense) {
  for (const char* text : {"max 100000\n", "", "5", "5 0", "x y", "99999999999999999999 1"}) {
    EXPECT_EQ(quota_with("0::/\n", unified, {{"cg/cpu.max", text}}), std::nullopt) << text;
  }
  EXPECT_EQ(quota_with("", "- cgroup2\n", {}), std::nullopt);
  EXPECT_EQ(os::cpu_quota(Scratch().path()), std::nullopt);
}

// NOLINTBEGIN(concurrency-mt-unsafe): each is in a process of its own.
TEST(DefaultThreads, FollowOpenMpsVariableUnlessItMakesNoSense) {
  in_own_process([] {
    ::unsetenv("OMP_NUM_THREADS");
    const int all = os::default_threads();
    for (const char* value : {"1", " 1 ", "1,4"}) {
      ::setenv("OMP_NUM_THREADS", value, 1);
      EXPECT_EQ(os::default_threads(), 1) << value;
    }
    for (const char* value : {"", "0", "-1", "1x", "100000", "99999999999"}) {
      ::setenv("OMP_NUM_THREADS", value, 1);
      EXPECT_EQ(os::default_threads(), all) << value;
    }
  });
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(DefaultThreads, FollowTheAffinityOfTheProcessAndNotOfOneThread) {
  const auto pin = [] {
    cpu_set_t here{};
    CPU_SET(::sched_getcpu(), &here);
    ASSERT_EQ(::sched_setaffinity(0, sizeof here, &here), 0);
  };
  in_own_process([&] {
    const int all = os::allowed_cpus();
    std::thread([&] {
      pin();
      EXPECT_EQ(os::allowed_cpus(), all);
    }).join();
    pin();
    EXPECT_EQ(os::default_threads(), 1);
  });
}

}  // namespace
}  // namespace kernkeep::test
