// Bounds, pruning, and the functions that inspect and repair a cache.

#include "store/evictions.hpp"
#include "store/fixture.hpp"
#include "store/probe.hpp"
#include "store/prune.hpp"
#include "store/verify.hpp"

namespace kernkeep::test {
namespace {

using os::Call;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

using Bounds = StoreTest;
using Pruning = StoreTest;
using Tag = StoreTest;
using Survey = StoreTest;
using Verification = StoreTest;
using Probe = StoreTest;

TEST_F(Bounds, OfAHundredFilesHoldFor500EntriesBesideReaders) {
  settings.max_files = 100;
  get("0");
  const std::string orphan = store::temporary_file(path_of("lost"), store::new_token());
  write_file(orphan, "half");
  set_age(orphan, 2h);
  const Shared<> written;
  const auto rank_body = [&](int rank) {
    for (int i = 1; rank == 0 && i < 500; *written = ++i) {
      get(std::to_string(i));
      EXPECT_LE(files().size(), 100);
    }
    // The readers keep to the oldest entries, which are about to go.
    for (int turn = 0; *written < 500; ++turn, std::this_thread::sleep_for(200us)) {
      const std::string identity = std::to_string(*written - 85 - turn % 20);
      const store::Outcome found = cache().find({"kernel", identity});
      EXPECT_EQ(found.payload, found.kind == Kind::hit ? payload_for(identity) : "");
      EXPECT_THAT(found.faults, IsEmpty());
    }
  };
  EXPECT_EQ(run_ranks(3, checked(rank_body)), 0);
  EXPECT_GE(files().size(), 90);
  EXPECT_FALSE(fs::exists(orphan));
}

TEST_F(Bounds, OnBytesCoverAllSpacesAndSpareTheNewestEntry) {
  settings.max_size = 10'000;
  for (int i = 0; i < 20; ++i) {
    space = store::Space::of_namespace(std::to_string(i % 3));
    payload_size = i == 10 ? 9'900 : 2'000;
    get(std::to_string(i));
    EXPECT_LE(store::survey(settings.cache_dir).size(), 10'000);
    EXPECT_EQ(get(std::to_string(i)).kind, Kind::hit) << i;
  }
}

TEST_F(Bounds, SpareTheNewestEntryWhenOthersAreDatedInTheFuture) {
  settings.max_files = 1;
  get("skewed");
  set_age(path_of("skewed"), -5h);
  get("new");
  EXPECT_THAT(files(), ElementsAre(path_of("new")));
}

TEST_F(Bounds, KeepOutAnEntryThatWouldDisplaceEverything) {
  settings.max_size = 1000;
  get("small");
  payload_size = 2000;
  EXPECT_THAT(get("large").faults, ElementsAre(HasSubstr("over the limit of 1000 B")));
  EXPECT_THAT(files(), ElementsAre(path_of("small")));
}

TEST_F(Bounds, AreSeldomCheckedInALargeCache) {
  settings.max_files = 10'000;
  get("first");
  std::atomic<int> surveys = 0;
  const Interception count([&](Call call, std::string_view file) {
    surveys += call == Call::opendir && file == settings.cache_dir ? 1 : 0;
    return os::Injection{};
  });
  for (int i = 0; i < 200; ++i) get(std::to_string(i));
  EXPECT_THAT(surveys.load(), testing::AllOf(testing::Ge(1), testing::Le(15)));
}

TEST_F(Bounds, KeepTheEntryThatIsInUse) {
  settings.max_files = 20;
  int builds = 0;
  for (int i = 0; i < 100; ++i) {
    get("hot", [&] { ++builds; });
    get(std::to_string(i));
    std::this_thread::sleep_for(2ms);  // Time stamps move in ticks.
  }
  EXPECT_EQ(builds, 1);
}

TEST_F(Bounds, HaveOnlyTheFirstOfManyHitsWriteEvenInAFullCache) {
  settings.max_files = 4;
  for (const char* identity : {"a", "b", "c", "d"}) {
    get(identity);
    std::this_thread::sleep_for(20ms);
  }
  std::atomic<int> writes = 0;
  const Interception count([&](Call call, std::string_view) {
    writes += call == Call::touch || call == Call::write || call == Call::create ? 1 : 0;
    return os::Injection{};
  });
  for (int rank = 0; rank < 100; ++rank) EXPECT_EQ(get("a").kind, Kind::hit);
  EXPECT_EQ(writes, 1);
}

TEST_F(Bounds, DrawNoWarningForEntriesThatNobodyUses) {
  settings.max_files = 1;
  get("old");
  set_age(path_of("old"), 48h);
  EXPECT_THAT(messages_of([&] { get("new"); }), IsEmpty());
  EXPECT_THAT(messages_of([&] { get("newer"); }), HasSubstr("raise KERNKEEP_MAX_FILES (1)"));
}

TEST_F(Bounds, KeepTheRecordOfEvictionsBoundedAndReadPastBrokenLines) {
  get("a");
  std::vector<store::Eviction> many(30'000, {.limit = 1 << 30});
  many.back().entry = store::Eviction::id_of(space, Key::of("last"));
  const std::string record = settings.cache_dir + "/v1-evictions";
  for (int i = 0; i < 4; ++i) store::record_evictions(settings, many);
  EXPECT_LE(fs::file_size(record), 1 << 20);
  write_file(record, "99999999999999999999 size\n\xff\n" + read_file(record) + "17 fil");
  const auto evictions = store::read_evictions(settings.cache_dir);
  EXPECT_EQ(store::find_eviction(evictions, space, Key::of("last")), &evictions.back());
}

TEST_F(Pruning, TakesTheLeastRecentlyUsedFirst) {
  for (const auto& [identity, age] : {std::pair{"used", 90h}, {"old", 60h}, {"newer", 30h}}) {
    get(identity);
    set_age(path_of(identity), age);
  }
  get("used");
  EXPECT_THAT(store::prune(settings.cache_dir, {.files = 2}).entries, SizeIs(1));
  EXPECT_THAT(files(), UnorderedElementsAre(path_of("used"), path_of("newer")));
  store::prune(settings.cache_dir, {.age = 24h});
  EXPECT_THAT(files(), ElementsAre(path_of("used")));
}

TEST_F(Pruning, DoesNotKeepAnEntryForBeingDatedYearsAhead) {
  get("a"), get("ahead");
  set_age(path_of("ahead"), -20'000h);
  store::prune(settings.cache_dir, {.files = 1});
  EXPECT_THAT(files(), ElementsAre(path_of("a")));
}

TEST_F(Pruning, RemovesOnlyWhatKernkeepNamedAndNoLiveClaim) {
  const Client outside(path() + "/outside");
  outside.get("a");
  get("a");
  fs::create_directory_symlink(outside.directory(), settings.cache_dir + "/v1-kernels-linked");
  const std::string foreign[] = {directory() + "/notes.txt", path_of("a") + ".bak",
                                 settings.cache_dir + "/results/a-" + Key{}.hex()};
  for (const std::string& file : foreign) write_file(file, "mine");
  const Holder holder(*this, "busy");
  EXPECT_THAT(store::prune(settings.cache_dir, {.files = 0}).entries, SizeIs(1));
  for (const std::string& file : foreign) EXPECT_EQ(read_file(file), "mine");
  EXPECT_TRUE(fs::exists(outside.path_of("a")));
  EXPECT_TRUE(fs::exists(store::claim_file(path_of("busy"))));
}

TEST_F(Pruning, LeavesFilesWhoseTimeIsStillTheVerifierOfAnNfsCreate) {
  get("other");
  const timespec verifier[] = {{4242, 0}, {123'456, 0}};
  for (const std::string& file :
       {store::claim_file(path_of("a")), store::temporary_file(path_of("a"), store::new_token())}) {
    write_file(file, "");
    ASSERT_EQ(::utimensat(AT_FDCWD, file.c_str(), verifier, 0), 0);
  }
  store::prune(settings.cache_dir, {});
  EXPECT_EQ(files().size(), 3);
}

TEST_F(Pruning, ReportsWhatItCouldNotRemove) {
  get("a");
  const Interception read_only(Call::unlink, EROFS);
  const store::Pruning done = store::prune(settings.cache_dir, {.files = 0});
  EXPECT_EQ(done.kept_files, 1);
  EXPECT_THAT(done.faults, ElementsAre(HasSubstr(path_of("a"))));
}

TEST_F(Tag, TellsBackupsToLeaveTheCacheOut) {
  get("a");
  EXPECT_THAT(read_file(settings.cache_dir + "/CACHEDIR.TAG"),
              testing::StartsWith("Signature: 8a477f597d28d172789f06886806bc55"));
}

TEST_F(Tag, IsNotPutAmongTheUsersOwnFiles) {
  settings.cache_dir = path();
  write_file(path() + "/thesis.tex", "");
  get("a");
  EXPECT_FALSE(fs::exists(path() + "/CACHEDIR.TAG"));
}

TEST_F(Survey, ShowsEntriesAndWhoHoldsEachClaim) {
  get("a");
  const Holder holder(*this, "b");
  const store::Survey found = store::survey(settings.cache_dir);
  ASSERT_THAT(found.entries, SizeIs(1));
  EXPECT_EQ(store::peek(found.entries[0]).value().identity(), "a");
  ASSERT_THAT(found.claims, SizeIs(1));
  EXPECT_EQ(found.claims[0].record.value().pid, holder.process.pid());
  EXPECT_FALSE(found.claims[0].abandoned);
}

TEST_F(Verification, RepairsDamageAndLeavesTheUnreadableAndOtherFormats) {
  for (const char* identity : {"sound", "damaged", "unreadable"}) get(identity);
  write_file(path_of("damaged"), "");
  write_file(settings.cache_dir + "/v2-kernels-x/a-" + Key{}.hex(), "from a later release");
  const Interception failing([&](Call call, std::string_view file) {
    return os::Injection{call == Call::read && file == path_of("unreadable") ? EIO : 0};
  });
  EXPECT_THAT(store::verify(settings, false).findings, SizeIs(2));
  EXPECT_THAT(files(), SizeIs(3));
  const store::Verification repaired = store::verify(settings, true);
  EXPECT_EQ(repaired.sound, 1);
  EXPECT_EQ(repaired.skipped, 1);
  EXPECT_THAT(files(), UnorderedElementsAre(path_of("sound"), path_of("unreadable")));
}

TEST_F(Probe, PassesAGoodDirectoryAndLeavesItEmpty) {
  const store::Probe found = store::probe(settings);
  EXPECT_TRUE(found.trusted.passed && found.exclusive_creation.passed && found.hard_links.passed);
  EXPECT_TRUE(fs::is_empty(settings.cache_dir));
}

TEST_F(Probe, NamesWhatDoesNotWork) {
  {
    const Interception no_links(Call::link, EPERM);
    EXPECT_THAT(store::probe(settings).hard_links.problem, HasSubstr("not permitted"));
  }
  const Interception full(Call::sync, EDQUOT);
  EXPECT_THAT(store::probe(settings).writable.problem, HasSubstr("quota"));
}

}  // namespace
}  // namespace kernkeep::test
