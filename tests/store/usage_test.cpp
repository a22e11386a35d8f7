#include "store/usage.hpp"

#include "fixture.hpp"
#include "kernkeep/store.hpp"
#include "os/directory.hpp"
#include "store/ledger.hpp"
#include "support/host.hpp"

namespace kernkeep::test {
namespace {

using store::Measure;

class UsageRecords : public StoreTest {
 protected:
  std::vector<store::Tally> recorded() const {
    store::Ledger::flush_all();
    std::vector<std::string> faults;
    std::vector<store::Tally> tallies = store::read_usage(settings.cache_dir, faults);
    EXPECT_THAT(faults, testing::IsEmpty());
    return tallies;
  }
  store::Usage sums() const { return store::total(recorded()); }

  std::vector<std::string> records() const {
    std::vector<std::string> paths;
    for (const std::string& name : os::list_directory(settings.cache_dir)) {
      if (name.starts_with(store::usage_prefix)) paths.push_back(settings.cache_dir + '/' + name);
    }
    return paths;
  }

  void build_in(std::chrono::seconds time, const std::string& identity) const {
    std::get<Store::Claim>(Store(settings).get_or_claim("jit-1", identity)).put("code", time);
  }
  void hit(const std::string& identity) const {
    EXPECT_EQ(Store(settings).find("jit-1", identity), "code");
  }
  static store::Tally hit_at(std::chrono::minutes age) {
    return {os::WallClock::now() - age, "jit", Measure::hits, 1};
  }
};

TEST_F(UsageRecords, CountEachBuildOnceAndWhatItsHitsSaved) {
  build_in(7s, "a");
  hit("a");
  hit("a");
  const Store store(settings);
  store.uncounted().get_or_create("jit-1", "index", [] { return ""; });
  store.uncounted().find("jit-1", "index");
  store.find("jit-1", "absent");
  std::get<Store::Claim>(store.get_or_claim("jit-1", "b")).give_up("a\nclosure");
  EXPECT_THAT(records(), testing::IsEmpty());

  std::vector<std::string> lines;
  for (const store::Tally& tally : recorded()) lines.push_back(tally.line().substr(11));
  EXPECT_THAT(lines,
              testing::ElementsAre("jit compiles 1\n", "jit compile_us 7000000\n", "jit hits 2\n",
                                   "jit saved_us 14000000\n", "jit uncached 1 a closure\n"));
  EXPECT_EQ(recorded().size(), lines.size());
}

TEST_F(UsageRecords, CountWaitsAndEvictions) {
  settings.max_files = 1;
  Holder holder(*this, "a");
  settings.interrupted = [&] { return holder.finish() != 0; };
  cache().report("kernel", get("a"));
  messages_of([&] { get("b"); });
  const store::Usage usage = sums();
  EXPECT_EQ(usage[Measure::waits], 1);
  EXPECT_EQ(usage[Measure::evictions], 1);
}

TEST_F(UsageRecords, CountForkedChildrenOnceHoweverTheyEnd) {
  build_in(1s, "a");
  EXPECT_EQ(run_ranks(4, checked([&](int rank) {
                        hit("a");
                        if (rank % 2 == 0) store::Ledger::flush_all();
                      })),
            0);
  const store::Usage usage = sums();
  EXPECT_EQ(usage[Measure::compiles], 1);
  EXPECT_EQ(usage[Measure::hits], 4);
}

TEST_F(UsageRecords, KeepTheCountsOfAToolWithEndlessReasons) {
  fs::create_directory(settings.cache_dir);
  for (int i = 0; i < 1000; ++i)
    Store(settings).note_uncached("jit-1", "", std::to_string(i) + std::string(500, '!'));
  build_in(1s, "a");
  const store::Usage usage = sums();
  EXPECT_EQ(usage[Measure::uncached], 1000);
  EXPECT_EQ(usage[Measure::compiles], 1);
}

TEST_F(UsageRecords, MakeNoDirectoryAndEnterNoneThatIsNotTrusted) {
  Store(settings).note_uncached("jit-1", "", "why");
  store::Ledger::flush_all();
  EXPECT_FALSE(fs::exists(settings.cache_dir));
  fs::create_directory(settings.cache_dir);
  fs::permissions(settings.cache_dir, fs::perms::all);
  Store(settings).note_uncached("jit-1", "", "why");
  EXPECT_THAT(recorded(), testing::IsEmpty());
}

TEST_F(UsageRecords, OfABusyHostAreCondensedAndLoseOnlyWhatHasExpired) {
  get("a");
  std::vector<store::Tally> tallies{hit_at(std::chrono::days(91))};
  for (int i = 0; i < 15'000; ++i) tallies.push_back(hit_at(i * 7min));
  store::record_usage(settings, tallies);
  EXPECT_GT(fs::file_size(records().at(0)), 256 << 10);
  store::record_usage(settings, std::vector{hit_at(0min)});
  ASSERT_THAT(records(), testing::SizeIs(1));
  EXPECT_LT(fs::file_size(records().at(0)), 4 << 10);
  EXPECT_EQ(sums()[Measure::hits], 15'001);
}

TEST_F(UsageRecords, OfIdleHostsAreTakenOverSoThatTheirNumberStaysBounded) {
  get("a");
  for (int host = 0; host < 200; ++host) {
    store::record_usage(settings, std::vector{hit_at(0min)});
    for (const std::string& record : records()) {
      if (record.ends_with(".gone")) continue;
      set_age(record, 2h);
      fs::rename(record, record + std::to_string(host) + ".gone");
    }
  }
  EXPECT_THAT(records(), testing::SizeIs(129));
  EXPECT_EQ(sums()[Measure::hits], 200);
}

TEST_F(UsageRecords, OfAJobAreWrittenAtOnceButOnlyToAFileThatExists) {
  settings.cache_dir.clear();
  const std::string job = path() + "/job";
  in_own_process([&] {
    ::setenv("KERNKEEP_TALLY", job.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    build_in(1s, "a");
    write_file(job, read_file(job));
    build_in(2s, "b");
  });
  EXPECT_EQ(store::total(store::parse_tallies(read_file(job)))[Measure::compile_us], 2'000'000);
}

TEST(UsageFormat, LeavesOutBrokenLines) {
  const auto tallies = store::parse_tallies(
      "5 jit hits 2\n\n5 jit hits\n5 jit hits 15 jit hits 1\n5 jit hats 1\n-5 jit hits 1\n"
      "5 \x1b hits 1\n5 jit hits 9999999999999999999\n6 cc uncached 3 a b\n7 jit hits 1");
  ASSERT_THAT(tallies, testing::SizeIs(2));
  EXPECT_EQ(tallies[0].line() + tallies[1].line(), "5 jit hits 2\n6 cc uncached 3 a b\n");
}

TEST(UsageFormat, NamesAToolWithoutItsVersion) {
  EXPECT_EQ(store::tool_of(store::Space::of_kernels("llvm19")), "kernels");
  EXPECT_EQ(store::tool_of(store::Space::of_namespace("my-jit-2.1-rc1")), "my-jit");
  EXPECT_EQ(store::tool_of(store::Space::of_namespace("my jit-")), "my_jit-");
}

}  // namespace
}  // namespace kernkeep::test
