#include "kernkeep/settings.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <utility>

#include "os/quantity.hpp"
#include "support/errors.hpp"

namespace kernkeep::test {
namespace {

/// The settings of a process that has only these variables.
Settings with(std::vector<std::string> variables) {
  std::vector<char*> pointers(variables.size() + 1);
  for (std::size_t i = 0; i < variables.size(); ++i) pointers[i] = variables[i].data();
  const auto restore = [](char** original) { environ = original; };
  const std::unique_ptr<char*, decltype(restore)> guard(std::exchange(environ, pointers.data()),
                                                        restore);
  return Settings::from_environment();
}

TEST(Settings, FindTheCacheAsTheXdgSpecificationSays) {
  EXPECT_EQ(with({"HOME=/h"}).cache_dir, "/h/.cache/kernkeep");
  EXPECT_EQ(with({"HOME=/h", "XDG_CACHE_HOME=/x/"}).cache_dir, "/x/kernkeep");
  EXPECT_EQ(with({"HOME=/h", "XDG_CACHE_HOME=relative"}).cache_dir, "/h/.cache/kernkeep");
  EXPECT_EQ(with({"HOME=/h", "KERNKEEP_CACHE_DIR="}).cache_dir, "/h/.cache/kernkeep");
}

TEST(Settings, HaveNoCacheWithoutAHomeOrWhenItIsOff) {
  EXPECT_EQ(with({}).cache_dir, "");
  EXPECT_EQ(with({"HOME=/h", "KERNKEEP_CACHE_DIR=OFF"}).cache_dir, "");
}

TEST(Settings, TakePathsAsEnvFilesLeaveThem) {
  for (const std::string typed : {"/h/a b", "~/a b/", "\"/h/a b\"", " '~/a b'\r"}) {
    EXPECT_EQ(with({"HOME=/h", "KERNKEEP_CACHE_DIR=" + typed}).cache_dir, "/h/a b") << typed;
  }
  EXPECT_EQ(with({"KERNKEEP_CACHE_DIR=here"}).cache_dir, std::filesystem::current_path() / "here");
  EXPECT_THAT(with({"KERNKEEP_PATH=:/a::/b/:"}).path, testing::ElementsAre("/a", "/b"));
}

TEST(Settings, ReadEveryVariable) {
  const Settings settings =
      with({"KERNKEEP_SHARED=Yes", "KERNKEEP_MAX_SIZE=500M", "KERNKEEP_MAX_FILES=unlimited",
            "KERNKEEP_NO_COMPILE=1", "KERNKEEP_TARGET=X86_64_v2", "KERNKEEP_THREADS=3",
            "KERNKEEP_LOG=stderr", "KERNKEEP_MAX_WAIT_SECONDS=7,200"});
  EXPECT_TRUE(settings.shared);
  EXPECT_EQ(settings.max_size, 500 << 20);
  EXPECT_EQ(settings.max_files, 0);
  EXPECT_TRUE(settings.no_compile);
  EXPECT_EQ(settings.target, parse_target("x86-64-v2"));
  EXPECT_EQ(settings.threads, 3);
  EXPECT_EQ(settings.log, "stderr");
  EXPECT_EQ(settings.max_wait_seconds, 7200);
}

TEST(Settings, NameTheVariableThatIsWrong) {
  for (const std::string variable :
       {"KERNKEEP_SHARED=maybe", "KERNKEEP_MAX_SIZE=big", "KERNKEEP_MAX_FILES=1.5",
        "KERNKEEP_TARGET=z80", "KERNKEEP_THREADS=-1", "KERNKEEP_CACHE_DIR=~/no-home"}) {
    EXPECT_THAT([&] { with({variable}); },
                fails_with(ErrorCode::invalid_argument, variable.substr(0, variable.find('='))));
  }
}

TEST(Settings, RefuseWhatWouldBecomeAnAbsurdFolder) {
  for (const std::string variable :
       {"KERNKEEP_CACHE_DIR=http://127.0.0.1:1/kk", "KERNKEEP_CACHE_DIR=$SCRATCH/kk",
        "KERNKEEP_CACHE_DIR=~someone/kk", "KERNKEEP_CACHE_DIR=1", "KERNKEEP_PATH=/a:s3://bucket/b",
        "KERNKEEP_LOG=file:///tmp/log"}) {
    EXPECT_THAT([&] { with({"HOME=/h", variable}); },
                fails_with(ErrorCode::invalid_argument, variable.substr(0, variable.find('='))));
  }
  EXPECT_THAT(with({"KERNKEEP_PATH=a.kkb://b:/c://d"}).path, testing::SizeIs(4));
}

TEST(Quantities, AreReadAsPeopleTypeThem) {
  const std::map<std::string, std::uint64_t> sizes = {
      {"0", 0},          {"4,096", 4096},          {"1k", 1024},
      {"2gb", 2U << 30}, {" 1.5 GiB\r", 3U << 29}, {"10 bytes", 10}};
  for (const auto& [typed, size] : sizes) EXPECT_EQ(os::parse_size(typed, ""), size) << typed;
  for (const char* typed : {"10000", "10,000", "10_000", "1e4", "10K", "+10000.0"}) {
    EXPECT_EQ(os::parse_count(typed, ""), 10'000) << typed;
  }
}

TEST(Quantities, AreRefusedWhenAmbiguousOrOutOfRange) {
  for (const char* typed : {"", "G", "1,5G", "-1", "nan", "inf", "1e30", "5 parsecs", "0x10"}) {
    EXPECT_THAT([&] { os::parse_size(typed, "--size"); },
                fails_with(ErrorCode::invalid_argument, "--size is"));
  }
}

TEST(Quantities, ArePrintedInBinaryUnits) {
  EXPECT_EQ(os::format_size(1023), "1023 B");
  EXPECT_EQ(os::format_size(3U << 19), "1.5 MiB");
}

}  // namespace
}  // namespace kernkeep::test
